PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-all lint

demo: $(VENV)/.grader
	$(BIN)/grader demo

test: $(VENV)/.dev
	$(BIN)/pytest -q -n auto --dist loadfile -m "not slow"

test-all: $(VENV)/.dev
	$(BIN)/pytest -q -n auto --dist loadfile

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/.grader: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.dev: $(VENV)/.grader
	$(BIN)/python -m pip install -q -e ".[dev]"
	touch $@
