"""Train once and print the learning curve as JSON. Usage: ``python parity_run.py LIBRARY ALGORITHM TASK STEPS SEED``.

This one script serves both libraries, so it also runs in Stable Baselines' Python 3.7. The clock starts after the
imports, and before the model is built.
"""

from __future__ import annotations

import importlib
import json
import sys
from typing import Any

import numpy as np

POINTS, EPISODES = 20, 20
_PPO2_CARTPOLE = dict(n_steps=32, nminibatches=1, lam=0.8, gamma=0.98, noptepochs=20, ent_coef=0.0)
_PPO2_CARTPOLE.update(learning_rate=lambda left: 1e-3 * left, cliprange=lambda left: 0.2 * left)
_PPO2_PENDULUM = dict(n_steps=2048, nminibatches=32, noptepochs=10, ent_coef=0.0, learning_rate=3e-4)
_TRPO_CARTPOLE = dict(timesteps_per_batch=512, max_kl=1e-3, cg_damping=1e-3, lam=1, vf_stepsize=1e-4)
_TRPO_PENDULUM = dict(max_kl=1.93e-4, lam=0.9, entcoeff=0.01118, cg_damping=2.35e-5, vf_iters=10, vf_stepsize=0.00428)

# The number of envs, whether to normalize, and the arguments that are not defaults. They are those of Antonin Raffin's
# RL Baselines Zoo (MIT), which has none for TRPO on Acrobot.
SETTINGS = {
    ("PPO2", "CartPole"): (8, False, _PPO2_CARTPOLE),
    ("PPO2", "Acrobot"): (16, True, dict(n_steps=256, nminibatches=8, lam=0.94, ent_coef=0.0)),
    ("PPO2", "Pendulum"): (8, False, _PPO2_PENDULUM),
    ("A2C", "CartPole"): (8, False, dict(ent_coef=0.0)),
    ("A2C", "Acrobot"): (16, True, dict(ent_coef=0.0)),
    ("A2C", "Pendulum"): (8, False, dict(ent_coef=0.0, gamma=0.95)),
    ("ACER", "CartPole"): (8, False, dict(ent_coef=0.0)),
    ("ACER", "Acrobot"): (16, True, dict(ent_coef=0.0)),
    ("ACKTR", "CartPole"): (8, False, dict(ent_coef=0.0)),
    ("ACKTR", "Acrobot"): (16, True, dict(ent_coef=0.0)),
    ("ACKTR", "Pendulum"): (4, False, dict(ent_coef=0.0, n_steps=16, learning_rate=0.06, lr_schedule="constant")),
    ("TRPO", "CartPole"): (1, False, _TRPO_CARTPOLE),
    ("TRPO", "Acrobot"): (1, False, {}),
    ("TRPO", "Pendulum"): (1, False, _TRPO_PENDULUM),
}


def curve(monitors: list[Any], timesteps: int) -> dict[str, list[Any]]:
    """At evenly spaced steps: the seconds so far, and the mean return of the latest episodes (None before any)."""
    steps = np.concatenate([np.cumsum(monitor.get_episode_lengths()) * len(monitors) for monitor in monitors])
    order = np.argsort(steps, kind="stable")
    returns = np.concatenate([monitor.get_episode_rewards() for monitor in monitors])[order]
    seconds = np.concatenate([monitor.get_episode_times() for monitor in monitors])[order]
    points = np.arange(1, POINTS + 1) * timesteps / POINTS
    counts = np.searchsorted(steps[order], points, side="right")
    return {
        "seconds": np.interp(points, steps[order], seconds).round(2).tolist(),
        "returns": [round(float(returns[:count][-EPISODES:].mean()), 1) if count else None for count in counts],
    }


def train(name: str, algorithm: str, task: str, timesteps: int, seed: int) -> dict[str, list[Any]]:
    """The curve of one run's training episodes."""
    library, common, vec_env = (importlib.import_module(name + part) for part in ("", ".common", ".common.vec_env"))
    model_class, (n_envs, normalize, arguments) = getattr(library, algorithm), SETTINGS[algorithm, task]
    version = "-v0" if (name, task) == ("stable_baselines", "Pendulum") else "-v1"
    env = common.make_vec_env(task + version, n_envs, seed=100 * seed)
    seen = vec_env.VecNormalize(env) if normalize else env
    model_class("MlpPolicy", seen, seed=100 * seed, n_cpu_tf_sess=1, **arguments).learn(timesteps)
    return curve(env.envs, timesteps)


if __name__ == "__main__":
    print(json.dumps(train(*sys.argv[1:4], *map(int, sys.argv[4:]))))
