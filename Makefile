PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test bench

# Label a real table and show how right the result is.
demo: .venv/.run
	$(BIN)/fewlabel demo

# Run every check.
test: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

# Install the peers that the scripts in benchmarks/ need.
bench: .venv/.bench

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.test .venv/.bench: .venv/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
