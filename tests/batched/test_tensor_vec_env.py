import subprocess
import sys

import gymnasium
import numpy as np
import pytest

from baselines_tf2.batched import make_batched_env
from baselines_tf2.engine.backend import tf
from tests.batched.tasks import Drift

STILL = np.zeros((4, 2))


def drift(**changes):
    return make_batched_env(type("Faulty", (Drift,), {"jit_compile": False, **changes}), 4, seed=0)


def test_every_episode_has_a_start_of_its_own_and_ends_at_the_time_limit():
    env = make_batched_env(Drift, 4, seed=0, max_episode_steps=2)
    starts = [env.reset()]
    for _ in range(3):
        assert not env.step(STILL)[2].any()
        observations, _, dones, infos = env.step(STILL)
        assert dones.all() and all(info["TimeLimit.truncated"] for info in infos)
        starts.append(observations)

    assert len(np.unique(starts)) == 4 * 4 * 2


def test_an_episode_that_terminates_at_the_time_limit_is_not_truncated():
    env = drift(max_episode_steps=1)
    env.reset()

    infos = env.step([[2, 0], [0, 0], [0, 0], [0, 0]])[3]

    assert [info["TimeLimit.truncated"] for info in infos] == [False, True, True, True]


def test_a_restart_by_hand_gives_a_full_episode_and_leaves_the_others_noise_alone():
    env, twin = drift(), drift()
    for each in (env, twin):
        each.reset()
        each.step(STILL)
    env.reset_envs(1)

    steps, twin_steps = ([each.step(STILL) for _ in range(5)] for each in (env, twin))

    assert [np.flatnonzero(step[2]).tolist() for step in steps] == [[], [], [], [0, 2, 3], [1]]
    np.testing.assert_array_equal(steps[-1][0][[0, 2, 3]], twin_steps[-1][0][[0, 2, 3]])


@pytest.mark.parametrize("change", [lambda env: env.set_attr("pay", 0.0), lambda env: env.env_method("set_pay", 0.0)])
def test_a_changed_attribute_reaches_the_compiled_step(change):
    env = drift()
    env.reset()
    assert env.step(STILL)[1].all()

    change(env)

    assert not env.step(STILL)[1].any() and env.get_attr("pay", [0, 1]) == [0.0, 0.0]
    with pytest.raises(ValueError, match="share one task"):
        env.set_attr("pay", 1.0, indices=0)


def test_a_method_that_changes_an_array_in_place_compiles_anew_but_one_that_assigns_a_variable_does_not():
    class Paying(Drift):
        def __init__(self):
            self.rates, self.bonus = {"base": np.ones(1, np.float32)}, tf.Variable(0.0)

        def step(self, state, actions, seed):
            return state, self.rates["base"][0] + self.bonus, False

        def double(self):
            self.rates["base"] *= 2

        def raise_bonus(self):
            self.bonus.assign_add(10.0)

    env, seen = make_batched_env(Paying, 4), []
    env.reset()
    for method in ("raise_bonus", "double", "raise_bonus"):
        env.env_method(method)
        seen.append((env.step(STILL)[1][0], env.revision))

    assert seen == [(11, 1), (12, 2), (22, 2)]


def test_the_time_limit_can_be_read_and_set():
    env = make_batched_env("Pendulum-v1", 2, max_episode_steps=100)
    assert env.get_attr("max_episode_steps") == [100, 100]

    env.set_attr("max_episode_steps", 2)

    env.reset()
    assert [env.step(np.zeros((2, 1)))[2][0] for _ in range(4)] == [False, True] * 2


def test_by_default_only_the_first_members_are_drawn():
    task = type("Drawn", (Drift,), {"render": lambda self, state: np.zeros((2, 3, 3), np.uint8)})
    env = make_batched_env(task, 2048)
    env.reset()

    assert env.render("rgb_array").shape == (4 * 2, 4 * 3, 3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"action_space": None}, "Faulty.action_space is None"),
        ({"reset": lambda self, seed, n_envs: tf.zeros(2)}, "reset must return a state whose tensors each have 4 rows"),
        ({"observe": lambda self, state: state}, r"observe must return one tensor of shape \(4, 2\)"),
        ({"step": lambda self, state, *_: (state, 0.0, False, {})}, r"must return \(state, rewards, terminated\)"),
        ({"step": lambda self, state, *_: (state["at"], 0.0, False)}, "a state like the one that it was given"),
        ({"step": lambda self, state, *_: (state, tf.zeros((4, 1)), False)}, r"rewards of shape \(4,\).*\(4, 1\)"),
    ],
)
def test_a_faulty_task_is_told_what_is_wrong(changes, message):
    with pytest.raises(ValueError, match=message):
        env = drift(**changes)
        env.reset()
        env.step(STILL)


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([0, 1], r"shape \(3,\)"),
        ([0, 2, 1], "member 1, 2, is not in"),
        ([0, 1, 0.5], "member 2"),
        (list("abc"), "numbers"),
    ],
)
def test_wrong_actions_are_refused(actions, message):
    env = make_batched_env("CartPole-v1", 3)
    with pytest.raises(RuntimeError, match=r"Call reset\(\) first"):
        env.step([0, 0, 0])
    env.reset()
    with pytest.raises(ValueError, match=message):
        env.step(actions)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"env_id": "LunarLander-v3"}, ValueError, "Choose from CartPole-v1, .*make_vec_env"),
        ({"env_id": gymnasium.make("CartPole-v1")}, TypeError, "Expected a TensorEnv"),
        ({"env_id": Drift, "n_envs": 0}, ValueError, "n_envs must be a whole number"),
        ({"env_id": Drift(), "env_kwargs": {"pay": 2}}, ValueError, "already built"),
    ],
)
def test_wrong_arguments_are_refused(arguments, error, message):
    with pytest.raises(error, match=message):
        make_batched_env(**arguments)


def test_a_retired_id_gives_its_successor_with_its_options():
    with pytest.warns(UserWarning, match="Pendulum-v1"):
        assert make_batched_env("Pendulum-v0", env_kwargs={"g": 1.6}).get_attr("g") == [1.6]


def test_the_package_imports_no_framework_until_an_env_is_made():
    code = "import sys, baselines_tf2.batched; print({'tensorflow', 'jax'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
