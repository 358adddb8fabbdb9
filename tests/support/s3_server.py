"""Starts a real S3 server on loopback. It is SeaweedFS, whose program is `weed`."""

import contextlib
import json
import secrets
import socket
import subprocess

from pyarrow import fs

from steelyard.core.variables import environment
from support.cluster import family, free_port, tell
from support.project import wait_for

BUCKET = "balance"


class S3Server:
    """A running server. `env` holds the variables that lead a client to it, and nowhere else."""

    def __init__(self, folder):
        self._folder = folder
        names = [f"{part}.port{end}" for part in ("master", "volume", "filer", "s3") for end in ("", ".grpc")]
        with contextlib.ExitStack() as stack:
            held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in names]
            self._ports = {name: server.getsockname()[1] for name, server in zip(names, held)}
        key, secret = f"key{secrets.token_hex(8)}", secrets.token_hex(20)
        self.env = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self._ports['s3.port']}",
            "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{self._ports['s3.port']}",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": key,
            "AWS_SECRET_ACCESS_KEY": secret,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        user = {"name": "a", "credentials": [{"accessKey": key, "secretKey": secret}], "actions": ["Admin"]}
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "users.json").write_text(json.dumps({"identities": [user]}), "utf-8")
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()

    def start(self):
        fixed = "-s3 -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -s3.port.iceberg=0 -dir=."
        small = "-s3.config=users.json -master.volumeSizeLimitMB=256 -volume.max=100 -volume.preStopSeconds=0"
        ports = [f"-{name}={port}" for name, port in self._ports.items()]
        with open(self._folder / "log.txt", "ab") as log:
            command = ["weed", "server", *fixed.split(), *small.split(), *ports]
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)
        try:
            wait_for(self._takes_writes)
        except BaseException:
            self.stop()
            raise

    def stop(self):
        tell(family(self._process.pid), "kill")
        self._process.wait()

    def new_store(self):
        return f"s3://{BUCKET}/{secrets.token_hex(4)}"

    def dead_endpoint(self):
        """Return the variables that lead a client to a loopback port where nothing listens."""
        return dict.fromkeys(("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"), f"http://127.0.0.1:{free_port()}")

    def _takes_writes(self):
        assert self._process.poll() is None, (self._folder / "log.txt").read_text("utf-8")
        with contextlib.suppress(OSError), environment(self.env):
            client = fs.S3FileSystem(
                endpoint_override=self.env["AWS_ENDPOINT_URL"], region="us-east-1", allow_bucket_creation=True
            )
            client.create_dir(BUCKET)
            with client.open_output_stream(f"{BUCKET}/ready") as file:
                file.write(b"yes")
            return True
        return False
