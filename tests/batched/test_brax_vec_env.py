import sys

import numpy as np
import pytest

from baselines_tf2.batched import BraxVecEnv, make_batched_env
from tests.batched.tasks import require_brax


@pytest.fixture(scope="module")
def env():
    require_brax()
    return make_batched_env("brax:inverted_pendulum", 4, seed=0, max_episode_steps=3)


def test_every_episode_starts_afresh_and_its_last_observation_is_braxs(env):
    import jax

    observations = env.reset()
    starts, step = [observations], jax.jit(env.task.step)
    initial = jax.jit(lambda seen: env.task.pipeline_init(seen[:2], seen[2:]))
    blank = jax.jit(env.task.reset)(jax.random.PRNGKey(0))
    for _ in range(3):
        alone = blank.replace(pipeline_state=initial(observations[1]))
        for _ in range(3):
            alone = step(alone, np.float32([0.05]))
            observations, rewards, dones, infos = env.step(np.full((4, 1), 0.05))
        assert dones.all() and infos[1]["TimeLimit.truncated"] and rewards[1] == alone.reward
        np.testing.assert_allclose(infos[1]["terminal_observation"], alone.obs, atol=1e-5)
        starts.append(observations)

    assert len(np.unique(starts, axis=0)) == 4 and np.abs(starts).max() <= 0.01


def test_a_fall_is_no_time_limit(env):
    env.reset()
    steps = [env.step(np.ones((4, 1))) for _ in range(3)]

    info = next(infos[0] for _, _, dones, infos in steps if dones[0])
    assert abs(info["terminal_observation"][1]) > 0.2 and not info["TimeLimit.truncated"]


def test_set_attr_reaches_the_task_inside_a_wrapper(env):
    from brax import envs

    class Prize(envs.Wrapper):
        prize = 1.0

        def step(self, state, action):
            return state.replace(reward=state.reward * 0 + self.prize)

    wrapped = BraxVecEnv(envs.Wrapper(Prize(env.task)), 2)
    wrapped.reset()
    wrapped.set_attr("prize", 5.0)

    assert wrapped.step(np.zeros((2, 1)))[1].tolist() == [5.0, 5.0]


def test_unknown_names_and_braxs_own_wrappers_are_refused(env):
    from brax import envs

    with pytest.raises(ValueError, match="no task 'Ant'. Choose from ant, "):
        make_batched_env("brax:Ant")
    with pytest.raises(ValueError, match="inside Brax's AutoResetWrapper"):
        BraxVecEnv(envs.training.wrap(env.task), 4)


def test_without_brax_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "brax.envs", None)

    with pytest.raises(ImportError, match="pip install .*brax.*mujoco<4"):
        make_batched_env("brax:ant")
