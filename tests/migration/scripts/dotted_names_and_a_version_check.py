"""One import, names reached through it, wrappers named in a configuration, and a look through the registry."""

import importlib

import gym
import stable_baselines

assert tuple(map(int, stable_baselines.__version__.split(".")[:2])) >= (2, 9)
assert "CartPole-v1" in set(gym.envs.registry.env_specs.keys())

config = {"wrapper": "stable_baselines.bench.Monitor"}
module, name = config["wrapper"].rsplit(".", 1)
env = getattr(importlib.import_module(module), name)(gym.make("CartPole-v1"), None)
if isinstance(env, gym.Env):
    env = stable_baselines.common.vec_env.DummyVecEnv([lambda: env])
model = stable_baselines.PPO2(stable_baselines.common.policies.MlpPolicy, env, n_steps=32).learn(64)
assert env.envs[0].get_total_steps() == 64
