"""Time what compare.py does not: recomputed advantages, and loading a rival.

python options.py advantages                        with this library
python options.py load baselines_tf2                and with the old Python: python options.py load stable_baselines
"""

import importlib
import os
import statistics
import sys
import time

from measure import legacy_style
from workloads import WORKLOADS

RIVAL = os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "examples", "trained_in_2019.zip")


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def advantages():
    """The two settings take turns, so that a change in the machine's speed reaches both."""
    algo, policy, task, n_envs, _, kwargs = WORKLOADS["ppo2-box"]
    off, on = (
        legacy_style("baselines_tf2", algo, policy, task, n_envs, dict(kwargs, recompute_advantages=flag)).learn(2048)
        for flag in (False, True)
    )
    ratio = statistics.median(seconds(off.learn, 2048) / seconds(on.learn, 2048) for _ in range(25))
    print(f"recompute_advantages costs {1 - ratio:.1%} of the steps per second")


def load(package):
    algorithm = importlib.import_module(package).PPO2
    times = []
    for count in range(1, 201 if package == "baselines_tf2" else 6):
        times.append(seconds(lambda: algorithm.load(RIVAL).predict([0.0] * 4)))
        if count % 50 == 0:
            with open("/proc/self/statm") as sizes:
                print(f"{count} loads: {int(sizes.read().split()[1]) / 256:.0f} MB")
    print(f"load and a first predict take {statistics.median(times) * 1000:.0f} ms")


if __name__ == "__main__":
    {"advantages": advantages, "load": load}[sys.argv[1]](*sys.argv[2:])
