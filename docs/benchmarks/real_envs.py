#!/usr/bin/env python3
"""Train PPO on Atari and on MuJoCo with 8 envs, in each way of running the envs, here and in Stable Baselines3.

    PEERS_PYTHON=... python real_envs.py [TASK ...]

PEERS_PYTHON has stable-baselines3, ale-py, OpenCV and gymnasium[mujoco]. Both libraries train the same networks with
the same number and size of gradient steps. Each set-up is timed after a warm-up of one rollout and update.
Exits 0 when our best set-up reaches the target on each task.
"""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
import time

N_ENVS, TARGET = 8, 2.0
PORT, PEER = "baselines_tf2", "stable_baselines3"
# task: (policy, steps of a rollout, minibatches, epochs, timed rollouts)
TASKS = {"atari": ("CnnPolicy", 128, 4, 4, 2), "mujoco": ("MlpPolicy", 256, 32, 10, 3)}
GAME, ROBOT = "PongNoFrameskip-v4", "HalfCheetah-v5"


def our_env(task, setup):
    from baselines_tf2.common import cmd_util, vec_env

    if setup == "EnvPool":
        import envpool

        env = envpool.make_gymnasium("Pong-v5" if task == "atari" else ROBOT, num_envs=N_ENVS, seed=0)
        return env if task == "atari" else vec_env.VecNormalize(env)
    if setup == "AtariVectorEnv":
        from ale_py.vector_env import AtariVectorEnv

        return AtariVectorEnv("pong", N_ENVS, autoreset_mode="SameStep")
    if task == "atari":
        games = cmd_util.make_atari_env(GAME, N_ENVS, seed=0, use_subprocess=setup == "SubprocVecEnv")
        return vec_env.VecFrameStack(games, 4)
    return vec_env.VecNormalize(cmd_util.make_vec_env(ROBOT, N_ENVS, seed=0, vec_env_cls=getattr(vec_env, setup)))


def ours(task, setup):
    from baselines_tf2 import PPO2

    policy, n_steps, minibatches, epochs, _ = TASKS[task]
    return PPO2(policy, our_env(task, setup), n_steps=n_steps, nminibatches=minibatches, noptepochs=epochs)


def peers(task, setup):
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common import env_util, vec_env

    policy, n_steps, minibatches, epochs, _ = TASKS[task]
    kind, _, threads = setup.partition(", ")
    torch.set_num_threads(1 if threads else os.cpu_count())
    # Forked workers do not each spend seconds on importing PyTorch.
    options = {"start_method": "fork"} if kind == "SubprocVecEnv" else {}
    how = {"n_envs": N_ENVS, "seed": 0, "vec_env_cls": getattr(vec_env, kind), "vec_env_kwargs": options}
    if task == "atari":
        env = vec_env.VecFrameStack(env_util.make_atari_env(f"ale_py:{GAME}", **how), 4)
    else:
        env = vec_env.VecNormalize(env_util.make_vec_env(ROBOT, **how))
    return PPO(policy, env, n_steps=n_steps, batch_size=n_steps * N_ENVS // minibatches, n_epochs=epochs)


def setups(package, task):
    both = ["DummyVecEnv", "SubprocVecEnv"]
    if package == PEER:  # One thread can be the faster for a small network.
        return both + [f"{kind}, 1 thread" for kind in both if task == "mujoco"]
    return both + ["AtariVectorEnv"] * (task == "atari") + ["EnvPool"] * bool(importlib.util.find_spec("envpool"))


def measure(package, task):
    """The steps per second of each of a library's set-ups."""
    _, n_steps, _, _, rollouts = TASKS[task]
    rates = {}
    for setup in setups(package, task):
        model = (ours if package == PORT else peers)(task, setup)
        model.learn(n_steps * N_ENVS)
        seconds = []
        for _ in range(rollouts):
            start = time.perf_counter()
            model.learn(n_steps * N_ENVS, reset_num_timesteps=False)
            seconds.append(time.perf_counter() - start)
        rates[setup] = n_steps * N_ENVS / min(seconds)
        model.get_env().close()
    return rates


def best_rate(python, package, task):
    run = subprocess.run([python, __file__, task, "--measure", package], capture_output=True, text=True)
    if run.returncode:
        sys.exit(f"{package} failed on {task}:\n{run.stderr}")
    rates = json.loads(run.stdout.splitlines()[-1])
    for setup, rate in rates.items():
        print(f"{task:7} {package:18} {setup:24} {rate:7.0f} steps/s", flush=True)
    return max(rates.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tasks", nargs="*", default=list(TASKS), help=f"any of {', '.join(TASKS)}")
    parser.add_argument("--measure", choices=[PORT, PEER], help="time one library on one task, and print JSON")
    args = parser.parse_args()
    if not set(args.tasks) <= set(TASKS):
        parser.error(f"the tasks are {', '.join(TASKS)}")
    if args.measure:
        print(json.dumps(measure(args.measure, args.tasks[0])))
        return 0
    if not os.environ.get("PEERS_PYTHON"):
        parser.error("set PEERS_PYTHON to a Python that has Stable Baselines3; see docs/performance.md")
    ratios = []
    for task in args.tasks:
        ratios.append(best_rate(sys.executable, PORT, task) / best_rate(os.environ["PEERS_PYTHON"], PEER, task))
        print(f"{task:7} our best is {ratios[-1]:.2f}x SB3's best (target {TARGET}x)", flush=True)
    return 0 if min(ratios) >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
