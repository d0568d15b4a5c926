"""Small tasks for the tests of batched environments."""

import importlib.util

import numpy as np
import pytest
from gymnasium import spaces

from baselines_tf2.batched import TensorEnv
from baselines_tf2.engine.backend import tf


def require_brax():
    # Importing it here would fix MuJoCo's OpenGL before the library has chosen one.
    if importlib.util.find_spec("brax") is None:
        pytest.skip("Brax is not installed: pip install -e '.[brax]'")


class Drift(TensorEnv):
    """A point that noise and the actions push about, until it leaves the unit square or its time is up."""

    observation_space = spaces.Box(-np.inf, np.inf, (2,))
    action_space = spaces.Box(-0.5, 0.5, (2,))
    max_episode_steps = 5
    pay = 1.0

    def reset(self, seed, n_envs):
        return {"at": tf.random.stateless_uniform([n_envs, 2], seed, -0.5, 0.5), "age": tf.zeros(n_envs, tf.int32)}

    def step(self, state, actions, seed):
        state["at"] += actions + 0.1 * tf.random.stateless_uniform(actions.shape, seed, -1, 1)
        state["age"] += 1
        return state, self.pay * (2 + state["at"][:, 0]), tf.reduce_any(tf.abs(state["at"]) > 1, axis=1)

    def observe(self, state):
        return state["at"]

    def set_pay(self, pay):
        self.pay = pay
