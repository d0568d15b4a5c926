"""Where XLA is used, and what is left of it when a model is dropped."""

import collections
import gc
import os
import platform
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces

from baselines_tf2 import DDPG, DQN, SAC, TD3
from baselines_tf2.engine import compiled, xla
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.dispatch import TracedFunction
from tests.core.on_policy.toys import Corridor

MAPS = Path("/proc/self/maps")


def adding(number):
    function = TracedFunction(lambda x: [tf.sin(x) + number], [tf.TensorSpec([3])], jit_compile=True)
    function([tf.zeros(3)])
    return function


@pytest.mark.parametrize(
    ("system", "gpus", "uses_xla"), [("Darwin", ["GPU"], False), ("Darwin", [], True), ("Linux", ["GPU"], True)]
)
def test_xla_is_left_out_on_an_apple_gpu(monkeypatch, system, gpus, uses_xla):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda _: gpus)

    assert TracedFunction(lambda x: [x], [tf.TensorSpec([])], jit_compile=True).uses_xla == uses_xla
    assert (compiled.fused(abs) is not abs) == uses_xla


def test_compiled_operations_carry_no_traceback_but_the_users_do():
    users = tf.function(lambda: tf.sin(1.0), autograph=False).get_concrete_function()

    assert max(len(op.traceback) for op in adding(0).graph.get_operations() if op.type == "Sin") == 1
    assert __file__ in [frame.filename for frame in users.graph.get_operations()[1].traceback]


@pytest.mark.slow  # it makes the other tests' shared updates compile again
@pytest.mark.skipif(not MAPS.exists(), reason="counts Linux's memory mappings")
@pytest.mark.parametrize("foreign", [False, True])
def test_dropped_functions_code_is_freed_unless_the_user_has_some(monkeypatch, foreign):
    gc.collect()
    monkeypatch.setattr(xla, "programs", xla._Programs())
    monkeypatch.setattr(xla, "_DROPPED_KEPT", 4)
    users = tf.function(lambda x: x + 1, jit_compile=True)
    if foreign:
        users(tf.zeros(1))
    elif xla._has_foreign_functions():
        pytest.skip("another test has left a function of its own")
    functions = [adding(number) for number in range(5)]
    kept, before = functions[4], MAPS.read_text().count("r-xp")
    del functions

    adding(5)

    assert (MAPS.read_text().count("r-xp") < before) != foreign
    assert kept([tf.zeros(3)])[0].numpy().tolist() == [4, 4, 4]


def test_only_the_latest_plans_outlast_their_functions(monkeypatch):
    monkeypatch.setattr(compiled, "_shared_plans", collections.OrderedDict())
    monkeypatch.setattr(compiled, "_SHARED_PLANS_KEPT", 2)
    traces = []

    for design in "abacab":
        compiled.CompiledFunction(lambda _, x, d=design: traces.append(d) or ({}, x), False, design)({}, {"x": 1.0})

    assert "".join(traces) == "abcb"


@pytest.mark.parametrize("algorithm", [DQN, SAC, TD3, DDPG])
def test_off_policy_models_of_one_design_share_an_update(monkeypatch, algorithm):
    class Plan:
        def __init__(self, *_):
            plans.append(self)

        def run(self, *_):
            raise InterruptedError

    def update(layers=(3,), **options):
        env = Corridor(action_space=None if algorithm is DQN else spaces.Box(-1, 1, (1,), np.float32))
        start = {"nb_rollout_steps": 2} if algorithm is DDPG else {"learning_starts": 0, "train_freq": 2}
        model = algorithm("MlpPolicy", env, batch_size=2, policy_kwargs={"layers": layers, **options}, **start)
        with pytest.raises(InterruptedError):
            model.learn(4)
        return len(plans)

    plans = []
    monkeypatch.setattr(compiled, "_shared_plans", collections.OrderedDict())
    monkeypatch.setattr(compiled, "_Plan", Plan)

    assert [update(), update(), update(act_fun=tf.tanh)] == [1, 1, 2]


def test_a_shared_update_does_not_keep_its_first_model():
    model = DQN("MlpPolicy", Corridor(), batch_size=4, learning_starts=4, policy_kwargs={"layers": [4]}).learn(6)
    references = weakref.ref(model), weakref.ref(model.replay_buffer)

    del model
    gc.collect()

    assert [reference() for reference in references] == [None, None]


def test_the_stack_that_all_operations_share_refers_to_no_freed_code():
    """Python's debugging allocator overwrites what is freed, so that reading it crashes."""
    script = """
import gc
from baselines_tf2.engine import internals, versions
gc.collect()
with internals.without_tracebacks():
    print(len(internals.tf_stack.extract_stack()))
"""

    assert subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONMALLOC": "debug"}) == b"1\n"
