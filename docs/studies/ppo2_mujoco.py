"""Train PPO2 on four MuJoCo tasks. report.py presents the results.

The study ``tuned`` runs the preset as it is. ``advantages`` runs it, and Tianshou's settings, with and without
recomputed advantages. They share a ledger, so a run that both need is performed once.
"""

import argparse
import json
import sys
from pathlib import Path

import ledger

from baselines_tf2 import tuned_settings

LEDGER = Path(__file__).with_suffix(".jsonl")
TASKS = ("HalfCheetah-v4", "Hopper-v4", "Walker2d-v4", "Ant-v4")
#: The settings and tasks on which recomputed advantages are compared.
CELLS = (*(("tuned", task) for task in TASKS), ("tianshou", TASKS[0]))
TIMESTEPS = 1_000_000


def as_tuned(task: str) -> ledger.Run:
    """What identifies the runs of the preset itself."""
    recompute = tuned_settings("PPO2", task).get("recompute_advantages", False)
    return {"settings": "tuned", "task": task, "recompute": recompute}


def train(run: ledger.Run, execute: ledger.Execute) -> ledger.Run:
    """The results of one seed, from a process of its own."""
    script = Path(__file__).with_name("ppo2_mujoco_run.py")
    return json.loads(execute([sys.executable, "-W", "ignore", script, json.dumps(run)]).splitlines()[-1])


def main() -> None:
    """Perform the runs that are missing."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["tuned", "advantages"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--timesteps", type=int, default=TIMESTEPS, help="the report shows only runs of the default")
    parser.add_argument("--ledger", type=Path, default=LEDGER)
    options = parser.parse_args()
    arms = [as_tuned(task) for task in TASKS]
    if options.study == "advantages":
        arms = [{"settings": name, "task": task, "recompute": on} for name, task in CELLS for on in (False, True)]
    runs = [arm | {"timesteps": options.timesteps, "seed": seed} for seed in range(options.seeds) for arm in arms]
    ledger.complete(options.ledger, runs, train)


if __name__ == "__main__":
    main()
