"""Time one workload with one library in this process and print the figures as JSON."""

import importlib
import json
import resource
import sys
import time

from workloads import WORKLOADS, Drift, make_env

PREDICT_CALLS = 300


def legacy_style(package, algo, policy, task, n_envs, kwargs):
    if package == "stable_baselines" and (task == "dict" or "mask_actions" in kwargs):
        return None
    vec_env = importlib.import_module(package + ".common.vec_env")
    env = vec_env.DummyVecEnv([lambda: make_env(task)] * n_envs)
    return getattr(importlib.import_module(package), algo)(policy, env, seed=0, **kwargs)


def sb3_style(package, algo, policy, task, n_envs, kwargs):
    """Build the same networks and the same number and size of gradient steps, or return None."""
    from stable_baselines3.common.vec_env import DummyVecEnv

    network = kwargs.get("policy_kwargs", {})
    hidden = [] if policy == "CnnPolicy" else network.get("layers", [64, 64])
    off_policy = dict(buffer_size=kwargs.get("buffer_size", 50000), policy_kwargs=dict(net_arch=hidden))
    n_steps = kwargs.get("n_steps", 128)
    settings = {
        "PPO2": dict(
            n_steps=n_steps,
            batch_size=n_steps * n_envs // kwargs.get("nminibatches", 4),
            n_epochs=kwargs.get("noptepochs", 4),
            policy_kwargs=dict(net_arch=network["net_arch"][0]) if "net_arch" in network else None,
        ),
        "A2C": {},
        "DQN": dict(off_policy, learning_starts=32, train_freq=kwargs.get("train_freq", 1), target_update_interval=500),
        "SAC": dict(off_policy, batch_size=kwargs.get("batch_size", 64)),
        "TD3": dict(off_policy, batch_size=kwargs.get("batch_size", 128), train_freq=100, gradient_steps=100),
    }
    cls = getattr(importlib.import_module(package), algo.replace("PPO2", "PPO"), None)
    if "mask_actions" in kwargs:
        cls = importlib.import_module("sb3_contrib").MaskablePPO if package == "stable_baselines3" else None
    if cls is None or algo not in settings or policy not in cls.policy_aliases:
        return None
    if (package, algo, policy) == ("sbx", "DQN", "CnnPolicy"):  # it cannot build this network
        return None
    return cls(policy, DummyVecEnv([lambda: make_env(task)] * n_envs), seed=0, **settings[algo])


def main(package, workload):
    algo, policy, task, n_envs, steps, kwargs = WORKLOADS[workload]
    build = sb3_style if package in ("stable_baselines3", "sbx") else legacy_style
    start = time.perf_counter()
    model = build(package, algo, policy, task, n_envs, kwargs)
    if model is None:
        return None
    model.learn(max(steps // 4, kwargs.get("n_steps", 128) * n_envs))
    warm = time.perf_counter()
    model.learn(steps)
    figures = {"steps_per_s": steps / (time.perf_counter() - warm), "warm_up_s": warm - start}
    if policy == "MlpPolicy" and "mask_actions" not in kwargs:
        obs = Drift(task).frames[0]
        model.predict(obs)
        before = time.perf_counter()
        for _ in range(PREDICT_CALLS):
            model.predict(obs)
        figures["predict_us"] = (time.perf_counter() - before) / PREDICT_CALLS * 1e6
    figures["peak_mb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return figures


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
