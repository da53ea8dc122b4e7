PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
PYTEST := pytest --numprocesses auto --maxprocesses 4 --dist loadfile
LOWEST := .venv-lowest
export PATH := $(CURDIR)/$(BIN):$(CURDIR)/.tools/bin:$(PATH)

.PHONY: demo test test-lowest lint model openapi

demo: .venv/.service
	-scripts/install-tools.sh redis
	$(BIN)/coastlock demo

test: .venv/.development
	scripts/install-tools.sh redis prometheus compose chromium
	$(BIN)/coastlock compile
	OMP_NUM_THREADS=1 $(BIN)/$(PYTEST)

# The same tests in a new venv, with each dependency at the lowest version that it claims.
test-lowest:
	scripts/install-tools.sh redis prometheus compose chromium
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python scripts/lowest_versions.py > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/constraints.txt --editable '.[train,dev]'
	$(LOWEST)/bin/coastlock compile
	PATH="$(CURDIR)/$(LOWEST)/bin:$$PATH" OMP_NUM_THREADS=1 $(LOWEST)/bin/$(PYTEST)

lint: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rebuilds the shipped model from the simulator.
model: .venv/.development
	$(BIN)/python -m coastlock_training.shipped runs/shipped

openapi: .venv/.service
	$(BIN)/python -m coastlock.api.openapi > openapi.yaml

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.service: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

.venv/.development: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[train,dev]'
	touch $@ .venv/.service
