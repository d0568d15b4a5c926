#!/usr/bin/env python3
"""Train the same workloads with the port and its peers, one after another, and print the ratios.

    LEGACY_PYTHON=... PEERS_PYTHON=... python compare.py [WORKLOAD ...]

LEGACY_PYTHON has Stable Baselines 2.10.2 (see make-legacy-env.sh). PEERS_PYTHON has
`stable-baselines3` and `sbx-rl`. A peer whose variable is unset is left out. Each figure is the
best of --repeats fresh processes, timed after a warm-up that holds imports and compilation.
A wide or CNN workload also gets the rate of its bare products, from limits.py, and our share of it.
Exits 0 when the port reaches every target in targets.json that could be measured.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from limits import cycles

HERE = Path(__file__).parent
PORT, LIMIT = "baselines_tf2", "bare products"
PYTHONS = {
    PORT: sys.executable,
    "stable_baselines": os.environ.get("LEGACY_PYTHON"),
    "stable_baselines3": os.environ.get("PEERS_PYTHON"),
    "sbx": os.environ.get("PEERS_PYTHON"),
}


def measure(package, workload):
    if package == LIMIT:
        command = [sys.executable, str(HERE / "limits.py"), workload]
    else:
        command = [PYTHONS[package], str(HERE / "measure.py"), package, workload]
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode:
        print(f"{workload} {package} failed: {run.stderr.strip().splitlines()[-1:]}")
        return None
    return json.loads(run.stdout.splitlines()[-1])


def best_figures(workload, repeats):
    runs = {PORT: [], LIMIT: []} if workload in cycles() else {}
    runs |= {package: [] for package, python in PYTHONS.items() if python}
    for _ in range(repeats):
        for package, figures in runs.items():
            figures.extend(filter(None, [measure(package, workload)]))
    return {p: max(r, key=lambda f: f["steps_per_s"]) for p, r in runs.items() if r}


def main():
    targets = json.loads((HERE / "targets.json").read_text())
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workloads", nargs="*", default=list(targets))
    parser.add_argument("--repeats", type=int, default=1)
    args = parser.parse_args()
    met = []
    for workload in args.workloads:
        best = best_figures(workload, args.repeats)
        port = best.get(PORT, {}).get("steps_per_s", 0)
        for package, figures in best.items():
            line = f"{workload:10} {package:18}" + "".join(f" {k}={v:.1f}" for k, v in figures.items())
            if package in targets[workload]:
                ratio, target = port / figures["steps_per_s"], targets[workload][package]
                met.append(ratio >= target)
                line += f"  port is {ratio:.2f}x (target {target}x)"
            elif package == LIMIT:
                line += f"  port reaches {port / figures['steps_per_s']:.0%}"
            print(line, flush=True)
    print(f"{sum(met)} of {len(met)} speed targets met")
    return 0 if met and all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
