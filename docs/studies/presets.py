"""Train and score the entries of ``--preset tuned`` with the commands that a user types. report.py presents them."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import ledger

from baselines_tf2 import tuned_settings
from baselines_tf2.cli.tuned import entries

LEDGER = Path(__file__).with_suffix(".jsonl")
ALGORITHMS = ("PPO2", "A2C", "ACER", "ACKTR", "TRPO", "DQN", "DDPG", "SAC", "TD3", "TQC")
TASKS = ("CartPole-v1", "Acrobot-v1", "MountainCar-v0", "Pendulum-v1", "MountainCarContinuous-v0", "LunarLander-v3")
EPISODES = 50


def cells() -> list[ledger.Run]:
    """Each algorithm on the tasks for which it has an entry. A change of its settings makes another cell."""
    return [
        {"algorithm": algorithm, "task": task, "settings": tuned_settings(algorithm, task)}
        for task in TASKS
        for algorithm in ALGORITHMS
        if task.split("-")[0] in entries(algorithm)
    ]


def train(run: ledger.Run, execute: ledger.Execute) -> ledger.Run:
    """The score of one seed, on episodes with other starts."""
    command = [sys.executable, "-m", "baselines_tf2"]
    with tempfile.TemporaryDirectory() as folder:
        task = ["--algo", run["algorithm"], "--env", run["task"], "--seed", run["seed"]]
        execute([*command, "train", "--preset", "tuned", *task, "--out", folder, "--no-progress"])
        printed = execute([*command, "evaluate", folder, "-n", EPISODES, "--seed", 10_000 + run["seed"], "--json"])
    return {"score": round(json.loads(printed)["mean_reward"], 1)}


def main() -> None:
    """Perform the runs that are missing."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()
    ledger.complete(LEDGER, [cell | {"seed": seed} for seed in range(options.seeds) for cell in cells()], train)


if __name__ == "__main__":
    main()
