PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed .venv/.kernels
SOURCES := $(wildcard *.py segmentation/*.py recognizer/*.py stream/*.py tools/simulator/*.py)

.PHONY: demo test lint types

demo: $(READY)
	$(BIN)/irwatch demo

test: $(READY)
	$(BIN)/pytest

lint: types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports

# mypy needs a folder named after the package.
types: .venv/.installed
	mkdir -p build/typing && ln -sfn ../.. build/typing/irwatch
	cd build/typing && ../../$(BIN)/mypy --config-file ../../pyproject.toml \
		-p irwatch.segmentation -p irwatch.recognizer -p irwatch.stream -p irwatch.tools

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

# Numba's cache misses an edit to a kernel that is called from another file.
.venv/.kernels: $(SOURCES) | .venv/.installed
	find segmentation recognizer stream tools -name '*.nb[ic]' -delete
	touch $@
