# Not run here. Build from the repository's root, at the commit that the submitting machines have:
#   docker build -f docs/cluster/Dockerfile -t registry.example.com/steelyard:0.1.0 .
ARG PYTHON=3.11
FROM python:${PYTHON}-slim

# KubeRay's health probes may call wget.
RUN apt-get update && apt-get install -y --no-install-recommends wget && rm -rf /var/lib/apt/lists/*

# Pin Ray, NumPy and Numba to the submitters' versions, and add what your games import:
#   --build-arg PACKAGES="ray==2.61.0 numba==0.68.1"
ARG PACKAGES=""
RUN --mount=type=bind,target=/source,rw pip install --no-cache-dir /source ${PACKAGES}

RUN useradd --create-home --uid 1000 ray
USER 1000
WORKDIR /home/ray
ENV RAY_USAGE_STATS_ENABLED=0
