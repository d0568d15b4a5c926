PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: install demo pytest lint type bench-batched

install: $(READY)

$(READY): setup.py
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

demo: $(READY)
	$(BIN)/python docs/examples/retrain_old_model.py build/retrained.zip

pytest: $(READY)
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

type: $(READY)
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python .ci/run_pytype.py --config pyproject.toml

# OLD_PYTHON names a Python that has Stable Baselines 2.10, to compare with.
bench-batched: $(READY)
	$(BIN)/python -m baselines_tf2.bench.batched collection
	$(BIN)/python -m baselines_tf2.bench.batched race $(if $(OLD_PYTHON),--old-python "$(OLD_PYTHON)")
