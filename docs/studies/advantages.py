"""Train PPO2 on four MuJoCo tasks, with and without recomputed advantages. report.py presents the results."""

import argparse
import shutil
import sys
from pathlib import Path

import ledger

from baselines_tf2.cli.episode_files import read_episodes

LEDGER = Path(__file__).with_name("advantages.jsonl")
TASKS = ("HalfCheetah-v4", "Hopper-v4", "Walker2d-v4", "Ant-v4")
TIMESTEPS, WINDOW = 1_000_000, 25_000
_FOLDERS = Path("build/advantages")


def train(run: ledger.Run, execute: ledger.Execute) -> ledger.Run:
    """The mean return of the training episodes that ended in each window of steps."""
    folder = _FOLDERS / "{task}_{recompute}_{seed}".format(**run)
    command = [sys.executable, "-W", "ignore", "-m", "baselines_tf2", "train", "--preset", "mujoco-ppo"]
    command += ["--env", run["task"], "--seed", run["seed"], "--set", f"recompute_advantages={run['recompute']}"]
    execute([*command, "--timesteps", TIMESTEPS, "--out", folder, "--resume", "--no-progress"])
    episodes = read_episodes(folder)
    shutil.rmtree(folder)  # or else a later study would find this run complete
    return {"returns": episodes["r"].groupby((episodes["step"] - 1) // WINDOW).mean().round(1).tolist()}


def main() -> None:
    """Perform the runs that are missing."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(parser.parse_args().seeds)
    runs = [{"task": task, "recompute": on, "seed": seed} for seed in seeds for task in TASKS for on in (False, True)]
    ledger.complete(LEDGER, runs, train)


if __name__ == "__main__":
    main()
