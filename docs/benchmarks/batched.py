"""The benchmarks of batched environments: ``python batched.py --help``. Each run has its own process."""

import argparse
import json
import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from typing import Any, Optional

import cartpole_race

_KINDS = {"dummy": "DummyVecEnv", "ordinary": "batched, ordinary loop", "compiled": "batched, compiled"}


def measure_collection(kind: str, n_envs: int, n_steps: int, repeats: int = 10) -> dict[str, float]:
    """Time PPO2's rollouts on CartPole-v1, without updates.

    :return: the seconds of the first rollout, which compiles, and of the best later one; and the megabytes by
        which the peak memory has grown since the imports.
    """
    import gymnasium

    from baselines_tf2 import PPO2
    from baselines_tf2.batched import make_batched_env
    from baselines_tf2.common.vec_env import DummyVecEnv, VecCheckNan
    from baselines_tf2.experience.training_run import Budget, TrainingRun

    before = _peak_megabytes()
    if kind == "dummy":
        env = DummyVecEnv([lambda: gymnasium.make(cartpole_race.ENV_ID)] * n_envs)
    else:
        env = make_batched_env(cartpole_race.ENV_ID, n_envs)
    model = PPO2("MlpPolicy", VecCheckNan(env) if kind == "ordinary" else env, n_steps=n_steps, seed=0)
    run, seconds = TrainingRun(model, Budget(model.n_batch), None, None), []
    model.runner.take_up()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Rollouts are collected step by step")
        for _ in range(1 + repeats):
            start = time.perf_counter()
            model.runner.collect(run)
            seconds.append(time.perf_counter() - start)
    return {"first": seconds[0], "later": min(seconds[1:]), "megabytes": _peak_megabytes() - before}


def measure_replay(n_envs: int, train_freq: int, repeats: int = 5) -> dict[str, float]:
    """Time DQN's collection on CartPole-v1 in each way, with the storing but without updates.

    :return: the steps per second in the best of some ``learn`` calls of 64 steps, which the ways take in turns.
    """
    import gymnasium

    from baselines_tf2 import DQN
    from baselines_tf2.batched import make_batched_env
    from baselines_tf2.common.callbacks import EveryNTimesteps
    from baselines_tf2.common.vec_env import DummyVecEnv, VecCheckNan

    class OneByOne(DQN):
        def replay_buffer_add(self, *transition: Any) -> None:
            super().replay_buffer_add(*transition)

    def batched() -> Any:
        return make_batched_env(cartpole_race.ENV_ID, n_envs)

    ways = {
        "DummyVecEnv": (DQN, DummyVecEnv([lambda: gymnasium.make(cartpole_race.ENV_ID)] * n_envs), None),
        "batched, stored one by one": (OneByOne, batched(), None),
        "batched, ordinary loop": (DQN, VecCheckNan(batched()), None),
        "batched, compiled": (DQN, batched(), None),
        "the same, with a callback due every 50 steps": (DQN, batched(), EveryNTimesteps(50 * n_envs, None)),
    }
    settings = {"train_freq": train_freq, "gradient_steps": 0, "buffer_size": 10**6, "seed": 0}
    models = {name: algorithm("MlpPolicy", env, **settings) for name, (algorithm, env, _) in ways.items()}
    rates = dict.fromkeys(ways, 0.0)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Rollouts are collected step by step")
        for _ in range(1 + repeats):
            for name, model in models.items():
                start = time.perf_counter()
                model.learn(64 * n_envs, ways[name][2], reset_num_timesteps=False)
                rates[name] = max(rates[name], 64 * n_envs / (time.perf_counter() - start))
    return rates


def _peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _print_collection(n_envs: int, n_steps: int) -> None:
    _print_row("Env", "Members", "First rollout, s", "Later ones, s", "Steps/s", "Added memory, MB")
    runs = [("dummy", n_envs), ("ordinary", n_envs), *(("compiled", factor * n_envs) for factor in (1, 5, 10))]
    for kind, count in runs:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            first, later, megabytes = process.submit(measure_collection, kind, count, n_steps).result().values()
        _print_row(_KINDS[kind], count, first, later, round(count * n_steps / later), round(megabytes))


def _print_replay(sizes: list[int], train_freq: int) -> None:
    columns = [measure_replay(n_envs, train_freq) for n_envs in sizes]
    _print_row("Env", *(f"Steps/s, {n_envs} members" for n_envs in sizes))
    for name in columns[0]:
        _print_row(name, *(round(rates[name]) for rates in columns))


def _print_races(seeds: list[int], old_python: Optional[str]) -> None:
    ours = [sys.executable, "-W", "ignore", cartpole_race.__file__, "baselines_tf2"]
    entrants = {"baselines_tf2": (ours, "1"), "baselines_tf2, not compiled": (ours, "0")}
    if old_python:
        entrants["stable_baselines"] = [old_python, *ours[1:-1], "stable_baselines"], "1"
    columns, results = ("import", "to_goal", "timesteps", "whole", "final_score"), {name: [] for name in entrants}
    _print_row("Library", "Seed", "Import, s", "First 475, s", "at timestep", "Whole budget, s", "Final score")
    for seed in seeds:
        for name, (command, compiles) in entrants.items():
            output = subprocess.check_output(
                [*command, str(seed)], env=os.environ | {"BASELINES_TF2_COMPILE": compiles}
            )
            result = json.loads(output.splitlines()[-1])
            results[name].append([float("inf") if result[key] is None else result[key] for key in columns])
            _print_row(name, seed, *results[name][-1])
    for name, rows in results.items():
        _print_row(name, "median", *map(statistics.median, zip(*rows, strict=True)))


def _print_row(*cells: Any) -> None:
    print("|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def main() -> None:
    """Print the chosen benchmark as a table."""
    parser = argparse.ArgumentParser(description=__doc__)
    benchmarks = parser.add_subparsers(dest="benchmark", required=True)
    collection = benchmarks.add_parser(
        "collection", help="rollouts against DummyVecEnv, and at 5 and 10 times the size"
    )
    collection.add_argument("--n-envs", type=int, default=2048)
    collection.add_argument("--n-steps", type=int, default=64)
    replay = benchmarks.add_parser("replay", help="off-policy collection into the replay buffer")
    replay.add_argument("--n-envs", type=int, nargs="+", default=[16, 1024])
    replay.add_argument("--train-freq", type=int, default=16)
    race = benchmarks.add_parser("race", help="PPO2's time to a score of 475")
    race.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    race.add_argument("--old-python", help="a Python that has Stable Baselines 2.10, to compare with")
    options = parser.parse_args()
    if options.benchmark == "collection":
        _print_collection(options.n_envs, options.n_steps)
    elif options.benchmark == "replay":
        _print_replay(options.n_envs, options.train_freq)
    else:
        _print_races(options.seeds, options.old_python)


if __name__ == "__main__":
    main()
