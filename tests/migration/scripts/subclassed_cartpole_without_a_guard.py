"""A subclass of a built-in env, made harder by a callback through env_method, in forked workers with no guard."""

import gym
import numpy as np
from gym.envs.classic_control import CartPoleEnv
from stable_baselines import PPO2
from stable_baselines.common import make_vec_env
from stable_baselines.common.callbacks import ConvertCallback, EveryNTimesteps
from stable_baselines.common.vec_env import SubprocVecEnv


class Windy(CartPoleEnv):
    wind = 0

    def blow_harder(self):
        self.wind += 1

    def step(self, action):
        assert self.action_space.contains(action)
        obs, reward, done, info = super().step(action)
        return np.array(list(obs + 0.01 * self.wind * self.np_random.randn(4)), copy=False), reward, done, info


gym.envs.register(id="Windy-v0", entry_point=Windy, max_episode_steps=20)
env = make_vec_env("Windy-v0", 2, seed=0, vec_env_cls=SubprocVecEnv, vec_env_kwargs={"start_method": "fork"})
harder = EveryNTimesteps(32, ConvertCallback(lambda *_: env.env_method("blow_harder")))
PPO2("MlpPolicy", env, n_steps=16).learn(96, callback=harder)
assert env.get_attr("wind") == [3, 3]
env.close()
