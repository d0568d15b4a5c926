import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import vector as wrappers
from packaging.version import Version

from baselines_tf2.common.vec_env import DummyVecEnv, VecNormalize, as_vec_env
from tests.toy_envs import counters

VECTORIZERS = {
    "sync": SyncVectorEnv,
    "sync-no-copy": lambda fns, **kwargs: SyncVectorEnv(fns, copy=False, **kwargs),
    "async": lambda fns, **kwargs: AsyncVectorEnv(fns, context="fork", **kwargs),
    "async-pipes": lambda fns, **kwargs: AsyncVectorEnv(fns, context="fork", shared_memory=False, **kwargs),
}


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("vectorizer", VECTORIZERS)
def test_every_mode_gives_the_transitions_of_dummy_vec_env(vectorizer, mode):
    factories = counters(2) + counters(3, time_limit=True)
    env = as_vec_env(wrappers.RecordEpisodeStatistics(VECTORIZERS[vectorizer](factories, autoreset_mode=mode)))
    reference = DummyVecEnv(factories)
    np.testing.assert_array_equal(env.reset()[:, 1], reference.reset()[:, 1])
    episodes = []

    for _ in range(7):
        (observations, rewards, dones, infos), expected = env.step([1, 2]), reference.step([1, 2])
        np.testing.assert_equal((observations[:, 1], rewards, dones), (expected[0][:, 1], *expected[1:3]))
        for member in np.flatnonzero(dones):
            assert infos[member]["terminal_observation"][1] == 2 + member
            assert infos[member]["TimeLimit.truncated"] == (member == 1)
            episodes.append((infos[member]["episode"]["r"], infos[member]["episode"]["l"]))
    env.set_attr("length", 9, indices=1)

    if mode != AutoresetMode.SAME_STEP or Version(gymnasium.__version__) >= Version("1.4"):  # its wrapper miscounted
        assert episodes == [(5, 2), (12, 3), (5, 2), (5, 2), (12, 3)]  # 2 + 3, and 3 + 4 + 5
    assert env.get_attr("length") == [2, 9]
    env.close()


def test_gymnasiums_normalizers_survive_partial_resets():
    pytest.importorskip("gymnasium", "1.3")  # its NormalizeReward used to sum over the end of an episode
    inner = wrappers.NormalizeObservation(SyncVectorEnv(counters(2, 5)))
    outer = wrappers.NormalizeReward(inner, gamma=1.0)
    env = as_vec_env(outer)
    env.reset()
    for _ in range(3):
        env.step([0, 0])
    assert outer.accumulated_reward.tolist() == [1, 1 + 2 + 3]
    assert round(inner.obs_rms.count) == 2 * 4  # One reset and three steps.


def test_our_wrappers_take_a_vector_env():
    assert VecNormalize(gymnasium.make_vec("CartPole-v1", 2)).reset().shape == (2, 4)


def test_an_env_that_cannot_restart_one_member_is_explained():
    class Stubborn(gymnasium.vector.VectorEnv):
        num_envs = 2
        single_observation_space = single_action_space = gymnasium.spaces.Discrete(9)

        def reset(self, *, seed=None, options=None):
            return np.array([0, 0]), {}

        def step(self, actions):
            return np.array([1, 1]), np.ones(2), np.array([True, False]), np.zeros(2, bool), {}

    env = as_vec_env(Stubborn())
    env.reset()
    with pytest.raises(ValueError, match="autoreset_mode='SameStep'"):
        env.step([0, 0])
