import gymnasium
import pytest

from baselines_tf2.common.env_api import set_env_maker
from baselines_tf2.migration import gym


@pytest.fixture(autouse=True)
def old_gym_makes_the_envs():
    ids = set(gymnasium.registry)
    set_env_maker(gym.make)
    yield
    set_env_maker(None)
    for added in set(gymnasium.registry) - ids:
        if isinstance(gymnasium.registry[added], gym.envs.registration.EnvSpec):
            del gymnasium.registry[added]
