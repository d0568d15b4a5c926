"""Off-policy collection in the compiled loop against the ordinary one, on the same env and the same seed."""

import numpy as np
import pytest

from baselines_tf2 import DDPG, DQN, SAC, TD3
from baselines_tf2.batched import TensorVecEnv, make_batched_env
from baselines_tf2.common.callbacks import BaseCallback
from baselines_tf2.common.noise import NormalActionNoise, OrnsteinUhlenbeckActionNoise
from baselines_tf2.common.vec_env import VecNormalize
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.state import NonFiniteError
from tests.experience.compiled_rollout.test_collector import EachStep, PlainDrift, assert_same, lines_run
from tests.off_policy_tools import tiny

STEP_BY_STEP = "Rollouts are collected step by step"


def drifting(count=3):
    return make_batched_env(PlainDrift, count)


def poles(count=3):
    task = make_batched_env("CartPole-v1").task
    task.jit_compile = False
    return TensorVecEnv(task, count, max_episode_steps=9)


class Noting(BaseCallback):
    """At every sixth step, notes what it is shown and changes the weights."""

    def __init__(self):
        super().__init__()
        self.notes = {}

    def steps_until_due(self):
        return 6 - self.n_calls % 6

    def _on_step(self):
        if self.n_calls % 6 == 0:
            names = {"obs", "new_obs", "action", "done", "reward", "rew", "unscaled_action", "env_action", "update_eps"}
            self.notes |= {f"{x} at {self.num_timesteps}": np.copy(self.locals[x]) for x in names & set(self.locals)}
            self.model.load_parameters({name: -x for name, x in self.model.get_parameters().items()})


def noise():
    return NormalActionNoise(np.zeros(2), 0.3)


CASES = {
    "dqn": lambda n: tiny(DQN, poles(), 4, n, exploration_fraction=0.9, n_step_returns=2, bootstrap_truncated=True),
    "sac": lambda n: tiny(SAC, VecNormalize(drifting()), 5, n, learning_starts=7, random_exploration=0.3),
    "td3": lambda n: tiny(TD3, drifting(), 1, n, action_noise=noise()),
    "ddpg": lambda n: tiny(
        DDPG, drifting(1), 7, n, action_noise=noise(), reward_scale=3, observation_range=(-0.2, 0.2)
    ),
}


def outcome(model, *others):
    noting = Noting()
    model.learn(11 * model.n_envs, [noting, *others]).learn(
        9 * model.n_envs, [noting, *others], reset_num_timesteps=False
    )
    state, wrapper = model.replay_buffer.get_state(), model.get_vec_normalize_env()
    found = {f"column {index} of {x.dtype}": x for index, x in enumerate(state["columns"])}
    found |= {"gaps": state.get("gaps", 0), "episodes": [(x["r"], x["l"]) for x in model.ep_info_buf]}
    found |= {"counts": (model.num_timesteps, model.n_updates), "next number": model.np_random.random_sample()}
    found |= {} if wrapper is None else {**vars(wrapper.obs_rms), "ret": wrapper.ret, "old": wrapper.old_obs}
    assert model.ep_info_buf and noting.notes
    return found | noting.notes | model.get_parameters()


@pytest.mark.parametrize(
    ("case", "updates"), [("dqn", 0), ("sac", 0), *(pytest.param(case, 1, marks=pytest.mark.slow) for case in CASES)]
)
def test_compiled_and_ordinary_collection_are_interchangeable(case, updates, monkeypatch):
    with pytest.warns(UserWarning, match=f"{STEP_BY_STEP}.*EachStep"):
        ordinary = outcome(CASES[case](updates), EachStep())
    monkeypatch.setattr(TensorVecEnv, "_advance", None)

    assert_same(outcome(CASES[case](updates)), ordinary)


@pytest.mark.slow
def test_exploration_that_depends_on_the_episodes_stays_in_python():
    walk = OrnsteinUhlenbeckActionNoise(np.zeros(2), 0.1)
    models = {
        "the noise Ornstein": tiny(TD3, drifting(), updates=0, action_noise=walk),
        "param_noise": tiny(DQN, poles(), updates=0, param_noise=True),
        "normalize_observations": tiny(DDPG, drifting(), updates=0, normalize_observations=True),
    }
    for who, model in models.items():
        with pytest.warns(UserWarning, match=f"{STEP_BY_STEP}.*because {who}"):
            assert len(model.learn(6).replay_buffer) == 6


def test_a_non_finite_reward_stops_the_training_after_the_sound_steps():
    class Breaking(PlainDrift):
        def step(self, state, actions, seed):
            return {**state, "age": state["age"] + 1}, tf.where(state["age"] == 2, np.inf, 0.0), False

    model = tiny(TD3, VecNormalize(make_batched_env(Breaking, 3)), 9, 0)

    with pytest.raises(NonFiniteError, match="at timestep 6, .*env 0 returned a non-finite reward"):
        model.learn(99)
    assert len(model.replay_buffer) == 6 and np.isfinite(model.env.ret_rms.var)


def test_a_stop_between_two_due_steps_leaves_the_statistics_level_with_the_env():
    class Stopping(BaseCallback):
        def steps_until_due(self):
            return 6

        def _on_step(self):
            return self.n_calls < 2

    model = tiny(TD3, VecNormalize(drifting()), 9, 0)
    model.learn(99, Stopping())

    assert model.env.ret_rms.count == pytest.approx((1 + 6) * 3, abs=1e-3)  # the reset, and the loop's 6 steps


def test_python_does_no_more_work_for_more_members():
    def work(count):
        model = tiny(TD3, drifting(count), 10, 0, action_noise=noise(), n_step_returns=3, bootstrap_truncated=True)
        model.learn(10 * count)
        return lines_run(lambda: model.learn(10 * count, reset_num_timesteps=False))

    assert work(4096) < 1.2 * work(1024)
