PYTHON ?= python3
BIN := .venv/bin
SOURCES := api core dashboard examples experiments results sims workers

.PHONY: demo quick test lint setup

demo: setup
	@$(BIN)/steelyard run tour --engine ray

# Many tests wait for other processes, so three at a time keep two cores busy.
quick: setup
	$(BIN)/python -m pytest -n 3 --dist loadgroup -m "not slow"

test: setup
	$(BIN)/python -m pytest -n 3 --dist loadgroup

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p steelyard
	$(BIN)/lint-imports

# mypy and editors need a strict editable install: a tree of links in build/, which has to be made again
# whenever a file is added or removed.
setup:
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@state="$$({ pwd; cat pyproject.toml; find $(SOURCES) -type f ! -path '*/__pycache__/*' | sort; } | cksum)"; \
	if [ "$$state" != "$$(cat build/installed 2>/dev/null)" ] || [ ! -x $(BIN)/steelyard ]; then \
		echo "Installing into .venv"; \
		rm -rf build *.egg-info && \
		$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]' --config-settings editable_mode=strict && \
		$(BIN)/python -m compileall -q build && \
		echo "$$state" > build/installed; \
	fi
