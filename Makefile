PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
USABLE := .venv/.usable
LOWEST_PYTHON ?= python3.11
HIGHEST_PYTHON ?= python3.13
VERSIONS_DIR ?= build/versions

.PHONY: install demo pytest lint type docs learning slow bench bench-batched parity retraining masks report
.PHONY: tuned advantages presets soft-peers
.PHONY: versions versions-lowest versions-highest

install: $(READY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

# The package with its development tools.
$(READY): setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ $(USABLE)

# The package alone.
$(USABLE): setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

demo: $(USABLE)
	$(BIN)/python docs/examples/retrain_old_model.py build/retrained.zip

# The tests compile hundreds of updates and run each only a few times, so optimizing the machine code does not pay.
pytest: $(READY)
	XLA_FLAGS=--xla_backend_optimization_level=0 $(BIN)/python -m pytest -q -n auto --maxprocesses 4

# The tests on the oldest and on the newest Python and libraries, each in an environment of its own.
# TESTS holds pytest's arguments, to choose some: make versions-lowest TESTS=tests/engine
TESTS ?= -n auto --maxprocesses 4
versions: versions-lowest versions-highest
versions-lowest: VERSION_PYTHON = $(LOWEST_PYTHON)
versions-lowest: VERSION_CHOICE = --constraint .ci/lowest-versions.txt
versions-highest: VERSION_PYTHON = $(HIGHEST_PYTHON)
versions-highest: VERSION_CHOICE = --upgrade --upgrade-strategy eager
versions-lowest versions-highest: versions-%:
	test -x $(VERSIONS_DIR)/$*/bin/python || $(VERSION_PYTHON) -m venv $(VERSIONS_DIR)/$*
	$(VERSIONS_DIR)/$*/bin/python -m pip install --quiet --no-compile $(VERSION_CHOICE) --editable ".[test]"
	XLA_FLAGS=--xla_backend_optimization_level=0 $(VERSIONS_DIR)/$*/bin/python -m pytest -q $(TESTS)

# Each algorithm learns a real task from scratch. Choose some with: make learning ONLY="PPO2 and cartpole"
learning: $(READY)
	$(BIN)/python -m pip install --quiet minigrid
	$(BIN)/python -m pytest -q -s -m slow -k "$(ONLY)" tests/learning

# The other long tests: whole old scripts, training that is killed at random moments, and checks of further algorithms.
slow: $(READY)
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4 -m slow --ignore tests/learning

# The real EnvPool, PettingZoo, SuperSuit and Brax. They go into an environment that lies over .venv, because Brax brings
# JAX, which would slow every import of Keras.
ECOSYSTEM := build/ecosystem
$(ECOSYSTEM)/.ready: $(READY)
	$(BIN)/python -m venv --clear --without-pip $(ECOSYSTEM)
	$(BIN)/python -c "import site; print(f'import site; site.addsitedir({site.getsitepackages()[0]!r})')" \
		> "$$($(ECOSYSTEM)/bin/python -c 'import site; print(site.getsitepackages()[0])')/main.pth"
	$(ECOSYSTEM)/bin/python -m pip install --quiet --no-compile \
		"brax>=0.14" "mujoco<4" "mujoco-mjx<4" "envpool>=1.2" "pettingzoo>=1.28" "supersuit>=3.11"
	touch $@

.PHONY: ecosystem bench-envs
ecosystem: $(ECOSYSTEM)/.ready
	XLA_FLAGS=--xla_backend_optimization_level=0 $(ECOSYSTEM)/bin/python -m pytest -q -k "ecosystem or brax" \
		tests/ecosystem tests/batched/test_brax_vec_env.py tests/envs/vec_env/test_contract.py

# PPO2 on Atari and MuJoCo, beside Stable Baselines3. Set PEERS_PYTHON first; see docs/performance.md.
bench-envs: $(READY)
	$(BIN)/python -m pip install --quiet "gymnasium[mujoco]" "envpool>=1.2"
	$(BIN)/python docs/benchmarks/real_envs.py $(TASKS)

# Set LEGACY_PYTHON and PEERS_PYTHON first; see docs/performance.md.
bench: $(READY)
	$(BIN)/python docs/benchmarks/compare.py $(WORKLOADS) --repeats 3

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache

# The hash seed is fixed so that the precompiled stubs come out the same in every run.
type: $(READY)
	PYTHONHASHSEED=0 PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python .ci/run_pytype.py --config pyproject.toml

# The manual and the reference as one site. A broken link is a warning, and so fails the build.
docs: $(READY)
	$(BIN)/python -m sphinx --quiet --fail-on-warning --fresh-env --doctree-dir build/doctrees docs build/docs
	@echo "Open build/docs/index.html"

# The studies of docs/results.md. Each performs only the runs that its ledger in docs/studies lacks.
parity: $(READY)
	$(BIN)/python docs/studies/parity.py $(if $(SEEDS),--seeds $(SEEDS))

retraining: $(READY)
	$(BIN)/python docs/studies/retraining.py $(if $(SEEDS),--seeds $(SEEDS))

masks: $(READY)
	$(BIN)/python docs/studies/masks.py

tuned advantages: $(READY)
	$(BIN)/python -m pip install --quiet --editable ".[mujoco]"
	$(BIN)/python docs/studies/ppo2_mujoco.py $@ $(if $(SEEDS),--seeds $(SEEDS))

presets: $(READY)
	$(BIN)/python -m pip install --quiet --editable ".[box2d]"
	$(BIN)/python docs/studies/presets.py $(if $(SEEDS),--seeds $(SEEDS))

soft-peers: $(READY)
	$(BIN)/python -m pip install --quiet --editable ".[box2d]"
	$(BIN)/python docs/studies/soft_peers.py $(TASKS) $(if $(SEEDS),--seeds $(SEEDS))

report: $(READY)
	$(BIN)/python docs/studies/report.py

# LEGACY_PYTHON names a Python that has Stable Baselines 2.10, to compare with.
bench-batched: $(READY)
	$(BIN)/python docs/benchmarks/batched.py collection
	$(BIN)/python docs/benchmarks/batched.py replay
	$(BIN)/python docs/benchmarks/batched.py race $(if $(LEGACY_PYTHON),--old-python "$(LEGACY_PYTHON)")
