PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: install demo pytest lint type

install: $(READY)

$(READY): setup.py
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: $(READY)
	$(BIN)/python docs/examples/retrain_old_model.py

pytest: $(READY)
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

type: $(READY)
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/pytype --config pyproject.toml
