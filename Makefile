PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: sweep setup test lint wheel-check floors-check system-check pipelines-check kill-test same-bits bench lock

# Settings go in ARGS, as in: make sweep ARGS="data=mnist search.trials=32"
sweep: $(READY)
	$(BIN)/python -m src.sweep $(ARGS)

setup: $(READY)

$(READY): requirements.lock pyproject.toml
	@$(PYTHON) src/check_machine.py
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	$(BIN)/python -c 'from regsweep.trainers.kernels import load_kernels; load_kernels()'
	touch $@

# Left to reorder them, xdist would end on the files with the fewest tests, which are the slowest.
IN_PARALLEL := --numprocesses 2 --dist loadfile --no-loadscope-reorder

test: $(READY)
	$(BIN)/python -m pytest $(IN_PARALLEL) $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-check: $(READY)
	$(BIN)/python -m pytest -m wheel tests/test_wheel.py

floors-check: $(READY)
	$(BIN)/python -m pytest -m floors tests/test_floors.py

system-check: $(READY)
	$(BIN)/python -m pytest $(IN_PARALLEL) -m system $(ARGS)

pipelines-check: $(READY)
	$(BIN)/python -m pytest -m pipelines tests/test_pipelines.py

kill-test: $(READY)
	REGSWEEP_KILLS=60 $(BIN)/python -m pytest -s tests/study/test_kills.py

# For a change that should move no result, as in: make same-bits BASE=main
BASE ?= HEAD
same-bits: $(READY)
	$(BIN)/python -m benchmarks.same_bits $(BASE) $(ARGS)

bench: $(READY)
	$(BIN)/python -m benchmarks.speed $(ARGS)

lock:
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev,ray]' torch==2.13.0
	sed -i.old '2,$$d' requirements.lock && rm requirements.lock.old
	$(BIN)/python -m pip freeze --exclude-editable | grep -vE '^(nvidia-|cuda-|triton)' | sed 's/+cpu//' >> requirements.lock
