"""Print PPO2's learning curve and final score on a MuJoCo task, as JSON. The argument is a run of ppo2_mujoco.py."""

import json
import sys
from typing import Any

import numpy as np

from baselines_tf2 import tuned_model
from baselines_tf2.common import make_vec_env
from baselines_tf2.common.evaluation import evaluate_policy

POINTS, EPISODES = 40, 20
# Tianshou's vf_coef of 0.25 weighs the whole squared error, and ours half of it. Its rate reaches zero at 3M steps.
TIANSHOU = {
    "n_envs": 64,
    "n_steps": 32,
    "minibatch_size": 64,
    "noptepochs": 10,
    "gamma": 0.99,
    "lam": 0.95,
    "cliprange": 0.2,
    "ent_coef": 0.0,
    "vf_coef": 0.5,
    "max_grad_norm": 0.5,
    "normalize": True,
    "normalize_advantage": False,
    "learning_rate": lambda remaining: 3e-4 * (2 + remaining) / 3,
    "policy_kwargs": {"log_std_init": -0.5},
}


def curve(env: Any, timesteps: int) -> list[Any]:
    """The mean return of the training episodes that ended in each window of steps, or None if none did."""
    ends = np.concatenate([np.cumsum(x) * env.num_envs for x in env.env_method("get_episode_lengths")])
    returns, windows = np.concatenate(env.env_method("get_episode_rewards")), (ends - 1) * POINTS // timesteps
    return [round(returns[windows == x].mean(), 1) if x in windows else None for x in range(POINTS)]


def perform(settings: str, task: str, recompute: bool, timesteps: int, seed: int) -> dict[str, Any]:
    """Train, and then score deterministic actions on episodes with other starts."""
    changes = TIANSHOU if settings == "tianshou" else {}
    model = tuned_model("PPO2", task, recompute_advantages=recompute, seed=seed, **changes).learn(timesteps)
    env = model.restore_normalization(make_vec_env(task, seed=10_000 + seed))
    env.training = env.norm_reward = False
    score, _ = evaluate_policy(model, env, EPISODES)
    return {"score": round(float(score), 1), "returns": curve(model.get_env(), timesteps)}


if __name__ == "__main__":
    print(json.dumps(perform(**json.loads(sys.argv[1]))))
