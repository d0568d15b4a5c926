"""A registered variant of a text env, Discrete observations, gym's own Monitor, and a text render."""

import glob
import json

import gym
import numpy as np
from gym.envs.registration import register
from stable_baselines import PPO2

gym.logger.set_level(gym.logger.ERROR)
register(
    "Pond-v0",
    entry_point="gym.envs.toy_text:FrozenLakeEnv",
    kwargs={"desc": ["SF", "FG"], "is_slippery": False},
    max_episode_steps=4,
)
model = PPO2("MlpPolicy", "Pond-v0", n_steps=64, gamma=0.7, learning_rate=1e-3, seed=0).learn(2048)

env = gym.wrappers.Monitor(gym.make("Pond-v0"), "played", video_callable=False, force=True)
best = -np.Inf
for _ in range(2):
    obs, done = env.reset(), False
    while not done:
        obs, reward, done, _ = env.step(model.predict(obs, deterministic=True)[0])
    best = max(best, reward)
assert "(" in env.render(mode="ansi")
env.close()
with open(glob.glob("played/*.stats.json")[0]) as file:
    assert json.load(file)["episode_lengths"] == [2, 2] and best == 1
