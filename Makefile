PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed .venv/.kernels
SOURCES := $(wildcard *.py) $(shell find segmentation recognizer stream tools/simulator -name '*.py')
BENCHMARKS := $(BIN)/python -m irwatch.tools.benchmarks
PEERS := .venv-peers

# The public footage, which is not part of the repository.
export IRWATCH_DATA ?= ../shared/data
export IRWATCH_PEERS ?= $(PEERS)/bin/python

# ARGS goes to the command of any one target: make accuracy ARGS="stages --clips street"
ARGS ?=

# `make bench-NAME` runs one module of tools/benchmarks. `make bench` runs these.
TIMINGS := speed service.start_up service.live service.scaling service.step_costs service.large_store \
	readers live_rtsp rendering viewer

.PHONY: demo test lint types model experiments accuracy accuracy-simulated weights baseline peers bench soak
# Timings must not share the machine.
.NOTPARALLEL:

demo: $(READY)
	$(BIN)/irwatch demo $(ARGS)

test: $(READY)
	$(BIN)/pytest $(ARGS)

lint: types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports

# mypy needs a folder named after the package.
types: .venv/.installed
	mkdir -p build/typing && ln -sfn ../.. build/typing/irwatch
	cd build/typing && ../../$(BIN)/mypy --config-file ../../pyproject.toml \
		-p irwatch.segmentation -p irwatch.recognizer -p irwatch.stream -p irwatch.tools

model: $(READY)
	$(BIN)/python -m irwatch.tools.default_model $(ARGS)

experiments: $(READY)
	$(BIN)/python -m irwatch.tools.experiments $(ARGS)

accuracy: $(READY) peers
	$(BENCHMARKS).accuracy $(ARGS)

accuracy-simulated: $(READY)
	$(BENCHMARKS).embedded "$(IRWATCH_DATA)"
	$(BENCHMARKS).standing "$(IRWATCH_DATA)"
	$(BENCHMARKS).empty_scenes "$(IRWATCH_DATA)"

# Refits the tracker's weights, and scores each clip with weights fitted without it.
weights: $(READY)
	$(BENCHMARKS).accuracy.weights

# The scores that the tests hold the clips and the scenarios to. Replay writes its own even when
# it fails for an unmet expectation.
baseline: $(READY)
	$(BENCHMARKS).accuracy baseline
	-$(BIN)/irwatch replay recordings --json recordings/baseline.json

# A benchmark may fail for a missed target, which is no reason to skip the others.
bench:
	$(MAKE) --keep-going $(TIMINGS:%=bench-%)

soak: $(READY)
	$(BENCHMARKS).service.soak day
	$(BENCHMARKS).service.soak live
	$(BENCHMARKS).service.kills
	$(BENCHMARKS).fuzz_readers

bench-%: $(READY)
	$(BENCHMARKS).$* $(ARGS)

bench-speed: $(PEERS)/.networks

peers: $(PEERS)/.installed

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

# Numba's cache misses an edit to a kernel that is called from another file.
.venv/.kernels: $(SOURCES) | .venv/.installed
	find segmentation recognizer stream tools -name '*.nb[ic]' -delete
	touch $@

$(PEERS)/.installed: tools/benchmarks/peers/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --requirement $<
	touch $@

$(PEERS)/.networks: tools/benchmarks/peers/export-requirements.txt $(PEERS)/.installed
	$(PEERS)/bin/pip install --quiet --requirement $<
	touch $@
