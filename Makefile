PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint snapshots

demo: .venv/.has-podmon
	@$(BIN)/podmon demo

test: .venv/.has-dev
	@.ci/fetch-sshd .venv/openssh
	$(BIN)/python -m pytest

lint: .venv/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy monitor

snapshots: .venv/.has-dev
	$(BIN)/python -m pytest tests/test_snapshots.py --snapshot-update

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.has-podmon: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.has-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/.has-podmon
