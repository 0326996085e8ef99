PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: serve test test-deploy lint install lock

serve: install
	$(BIN)/hardcast serve $(ARGS)

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

# Takes minutes. docs/deployment.md lists the programs that it needs.
test-deploy: install
	$(BIN)/pytest -m '' -rs tests/deploy tests/training/collection/test_cluster.py $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --cache-dir .import_linter_cache
	$(BIN)/mypy

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml requirements.lock
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Hardcast needs Python 3.11 or later: set PYTHON=...")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[dev]'
	touch $@

# Needs uv, and glibc 2.34 or later, or else pyganak is left out.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		pyproject.toml --output-file requirements.lock
