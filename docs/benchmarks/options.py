"""Measure what compare.py does not. PACKAGE is baselines_tf2, or stable_baselines under the old Python.

python options.py advantages [ENV_ID ...]    the cost of recomputed advantages, on ppo2-box or on gymnasium's tasks
python options.py bfloat16 WORKLOAD ...      the gain from compute_dtype="bfloat16"
python options.py load PACKAGE               loading a rival
python options.py start PACKAGE              from the start of a process to its first update, beside a bare import
python options.py memory                     over a million steps
python options.py subclass                   the loss of ../old-subclasses.md, in its own graph and in the hook
"""

import importlib
import os
import re
import statistics
import subprocess
import sys
import time

from measure import legacy_style
from workloads import MUJOCO_PPO, WORKLOADS

RIVAL = os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "examples", "tf1_cartpole.zip")
FIRST_UPDATE = """
import os, time
from {} import PPO2
print(time.time())
PPO2("MlpPolicy", "CartPole-v1").learn(128)
print(time.time(), flush=True)
os._exit(0)
"""
BARE_IMPORT = """
import os, time
import tensorflow{}
print(time.time(), flush=True)
os._exit(0)
"""


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def megabytes():
    with open("/proc/self/statm") as sizes:
        return round(int(sizes.read().split()[1]) / 256)


def mujoco_model(env_id, **options):
    from baselines_tf2 import PPO2
    from baselines_tf2.common import make_vec_env
    from baselines_tf2.common.vec_env import VecNormalize

    env = VecNormalize(make_vec_env(env_id))
    return PPO2("MlpPolicy", env, seed=0, bootstrap_truncated=True, cliprange_vf=-1, **MUJOCO_PPO, **options)


def box_model(_, **options):
    algo, policy, task, n_envs, _, kwargs = WORKLOADS["ppo2-box"]
    return legacy_style("baselines_tf2", algo, policy, task, n_envs, dict(kwargs, **options))


def advantages(*env_ids):
    """The two settings take turns, so that a change in the machine's speed reaches both."""
    for name in env_ids or ["ppo2-box"]:
        build = mujoco_model if env_ids else box_model
        off, on = (build(name, recompute_advantages=flag).learn(2048) for flag in (False, True))
        pairs = [(seconds(off.learn, 2048), seconds(on.learn, 2048)) for _ in range(15)]
        rates = [round(2048 / statistics.median(times)) for times in zip(*pairs)]  # noqa: B905 (Python 3.7 reads this)
        cost = 1 - statistics.median(without / with_ for without, with_ in pairs)
        print(f"{name}: {rates[0]} steps/s without and {rates[1]} with; the median pair loses {cost:.1%}")


def bfloat16(*names):
    for name in names:
        algo, policy, task, n_envs, steps, kwargs = WORKLOADS[name]
        both = [dict(kwargs, compute_dtype=dtype) for dtype in ("float32", "bfloat16")]
        models = [legacy_style("baselines_tf2", algo, policy, task, n_envs, x).learn(steps // 2) for x in both]
        pairs = [[seconds(model.learn, steps // 2) for model in models] for _ in range(3)]
        print(f"{name}: {statistics.median(full / half for full, half in pairs):.2f} times as fast with bfloat16")


def load(package):
    algorithm = importlib.import_module(package).PPO2
    times = []
    for count in range(1, 201 if package == "baselines_tf2" else 6):
        times.append(seconds(lambda: algorithm.load(RIVAL).predict([0.0] * 4)))
        if count % 50 == 0:
            print(f"{count} loads: {megabytes()} MB")
    print(f"load and a first predict take {statistics.median(times) * 1000:.0f} ms")


def printed_times(script, count):
    """The last times that a new process prints, in seconds from its launch."""
    launched = time.time()
    output = subprocess.check_output([sys.executable, "-W", "ignore", "-c", script], stderr=subprocess.DEVNULL)
    return [float(line) - launched for line in output.split()[-count:]]


def start(package):
    """The two processes take turns. Under the old Python, the bare import is of TensorFlow alone."""
    bare_import = BARE_IMPORT.format(", keras" if package == "baselines_tf2" else "")
    runs = [printed_times(bare_import, 1) + printed_times(FIRST_UPDATE.format(package), 2) for _ in range(3)]
    bare, imported, updated = map(statistics.median, zip(*runs))  # noqa: B905
    print(f"a bare import ends after {bare:.1f} s, which gives a limit of {1.1 * bare + 1:.1f} s")
    print(f"imported after {imported:.1f} s, and first updated after {updated:.1f} s")


def memory():
    algo, policy, task, n_envs, _, kwargs = WORKLOADS["ppo2-8env"]
    sizes = []

    def note(_locals, _globals):
        if model.num_timesteps % 200_000 == 0:
            sizes.append(f"{model.num_timesteps:,} steps: {megabytes()} MB")

    model = legacy_style("baselines_tf2", algo, policy, task, n_envs, kwargs)
    model.learn(1_000_000 + model.n_batch, note)
    print("\n".join(sizes))


def subclass():
    names = {}
    with open(os.path.join(os.path.dirname(RIVAL), "..", "old-subclasses.md"), encoding="utf-8") as page:
        blocks = re.findall(r"```python\n(.*?)```", page.read(), re.DOTALL)
    exec(re.sub(r"^\w+.*\.learn\(.*$", "", "".join(blocks[1:]), flags=re.MULTILINE), names)  # the classes alone
    old, new = (names[name]("MlpPolicy", "CartPole-v1").learn(1024) for name in ("OldCalmPPO", "CalmPPO"))
    pairs = [(seconds(old.learn, 2048), seconds(new.learn, 2048)) for _ in range(9)]
    rates = [round(2048 / statistics.median(times)) for times in zip(*pairs)]  # noqa: B905
    print(f"{rates[0]} steps/s in its own graph, and {rates[1]} in the hook")


if __name__ == "__main__":
    commands = {function.__name__: function for function in (advantages, bfloat16, load, start, memory, subclass)}
    commands[sys.argv[1]](*sys.argv[2:])
