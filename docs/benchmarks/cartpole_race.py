"""Time PPO2 on its way to a score of 475 in CartPole-v1. Usage: ``python cartpole_race.py LIBRARY SEED``.

This one script serves both sides of the comparison, so it also runs in Stable Baselines' Python 3.7. The clock starts
after the imports and before the env and the model are made. The weights are put aside as training goes, and are
scored afterwards on the ordinary env, with sampled actions.
"""

from __future__ import annotations

import importlib
import json
import sys
import time
from typing import Any

import numpy as np

ENV_ID, GOAL, EPISODES = "CartPole-v1", 475, 20
TIMESTEPS_BETWEEN_SCORES = 2048
# The zoo's settings for Stable Baselines, and ours for a batched env.
ZOO = {"n_steps": 32, "nminibatches": 1, "noptepochs": 20, "gamma": 0.98, "lam": 0.8, "ent_coef": 0.0}
BATCHED = {**ZOO, "nminibatches": 4, "noptepochs": 5, "lam": 0.9, "cliprange_vf": -1}


def make_old_model(library: Any, common: Any, seed: int) -> tuple[Any, int]:
    """A model and its budget."""
    rates = {"learning_rate": lambda left: 1e-3 * left, "cliprange": lambda left: 0.2 * left}
    return library.PPO2("MlpPolicy", common.make_vec_env(ENV_ID, 8, seed), seed=seed, **ZOO, **rates), 100_000


def make_batched_model(library: Any, common: Any, seed: int) -> tuple[Any, int]:
    """Like :func:`make_old_model`."""
    env = importlib.import_module("baselines_tf2.batched").make_batched_env(ENV_ID, 64)
    return library.PPO2("MlpPolicy", env, seed=seed, learning_rate=lambda left: 6e-3 * left, **BATCHED), 80_000


def score(model: Any, env: Any) -> float:
    """The mean return of each member's first episode."""
    observations, returns, running = env.reset(), np.zeros(env.num_envs), np.ones(env.num_envs, bool)
    while running.any():
        observations, rewards, dones, _ = env.step(model.predict(observations)[0])
        returns += rewards * running
        running &= ~dones
    return float(returns.mean())


def race(name: str, seed: int) -> dict[str, Any]:
    """Seconds of importing, until the first weights that reach the goal (None if none do), and for the whole budget."""
    launched = time.perf_counter()
    library, common, callbacks = (importlib.import_module(name + x) for x in ("", ".common", ".common.callbacks"))
    importlib.import_module(f"{name}.ppo2.ppo2")
    start, kept = time.perf_counter(), []
    model, budget = (make_batched_model if name == "baselines_tf2" else make_old_model)(library, common, seed)

    class Keep(callbacks.BaseCallback):
        def _on_rollout_start(self) -> None:
            if model.num_timesteps % TIMESTEPS_BETWEEN_SCORES == 0:
                kept.append((time.perf_counter() - start, model.num_timesteps, model.get_parameters()))

    model.learn(budget, Keep())
    env = common.make_vec_env(ENV_ID, EPISODES, seed + 1000)
    result = {"import": start - launched, "whole": time.perf_counter() - start, "final_score": score(model, env)}
    for seconds, timesteps, parameters in kept:
        model.load_parameters(parameters)
        if score(model, env) >= GOAL:
            return {**result, "to_goal": seconds, "timesteps": timesteps}
    return {**result, "to_goal": None, "timesteps": None}


if __name__ == "__main__":
    print(json.dumps(race(sys.argv[1], int(sys.argv[2]))))
