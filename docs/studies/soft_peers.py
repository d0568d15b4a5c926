"""SAC and TQC beside Stable-Baselines3, sb3-contrib and SBX, at equal settings. report.py presents the results."""

import argparse
import itertools
import json
import os
import sys
from pathlib import Path

import ledger
from soft_peers_run import OURS

LEDGER = Path(__file__).with_suffix(".jsonl")
ALGORITHMS = ("SAC", "TQC")
LIBRARIES = {"baselines_tf2": "baselines_tf2", "bfloat16": "With bfloat16", "sb3": "SB3, sb3-contrib", "sbx": "SBX"}
TIMESTEPS = {"Pendulum-v1": 10_000, "LunarLanderContinuous-v3": 80_000}


def train(run: ledger.Run, execute: ledger.Execute) -> ledger.Run:
    """The results of one seed, from a process of its own."""
    python = sys.executable if run["library"] in OURS else os.environ["PEERS_PYTHON"]
    script = Path(__file__).with_name("soft_peers_run.py")
    return json.loads(execute([python, script, json.dumps(run)]).splitlines()[-1])


def main() -> None:
    """Perform the runs that are missing."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(TIMESTEPS), help=f"by default {' and '.join(TIMESTEPS)}")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--timesteps", type=int, help="the report shows only runs of each task's default")
    parser.add_argument("--ledger", type=Path, default=LEDGER)
    options = parser.parse_args()
    if "PEERS_PYTHON" not in os.environ:
        parser.error("set PEERS_PYTHON to a Python that has sb3-contrib, sbx-rl and Box2D.")
    if set(options.tasks) - TIMESTEPS.keys():
        parser.error(f"the tasks are {' and '.join(TIMESTEPS)}.")
    cells = itertools.product(options.tasks, range(options.seeds), ALGORITHMS, LIBRARIES)
    runs = [dict(zip(("task", "seed", "algorithm", "library"), cell, strict=True)) for cell in cells]
    runs = [run | {"timesteps": options.timesteps or TIMESTEPS[run["task"]]} for run in runs]
    ledger.complete(options.ledger, runs, train)


if __name__ == "__main__":
    main()
