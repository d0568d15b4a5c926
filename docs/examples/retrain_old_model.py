"""Load a model that Stable Baselines 2.10.2 trained with 8 envs, train it on with 6, and save it."""

import sys
from pathlib import Path

from baselines_tf2 import PPO2
from baselines_tf2.common import make_vec_env
from baselines_tf2.common.evaluation import evaluate_policy


def report(label, model):
    mean, std = evaluate_policy(model, make_vec_env("CartPole-v1", n_envs=10, seed=100), n_eval_episodes=20)
    print(f"{label}: {mean:.0f} +/- {std:.0f} of 500")


model = PPO2.load(Path(__file__).with_name("tf1_cartpole.zip"))
report("Score before", model)
model.set_env(make_vec_env("CartPole-v1", n_envs=6, seed=0))
model.learn(50_000, reset_num_timesteps=False, progress_bar=True)
report("Score after", model)

path = sys.argv[1] if len(sys.argv) > 1 else "retrained.zip"
model.save(path)
print(f"Saved {path}")
