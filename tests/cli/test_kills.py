"""What a killed process leaves behind."""

import multiprocessing
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import baselines_tf2
from baselines_tf2.cli import main
from baselines_tf2.storage import read_model, write_model

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

# The kernel kills a process at the byte at which its file passes the limit.
DYING_SAVE = """
import resource, signal, numpy as np
from baselines_tf2.storage import write_model
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))
write_model("model", algorithm="PPO2", data={}, parameters={"w": np.zeros(100_000)}, state={})
"""


def test_a_save_that_is_killed_halfway_leaves_the_earlier_file_whole():
    write_model("model", algorithm="PPO2", data={}, parameters={"w": np.ones(3)}, state={})
    earlier = Path("model.zip").read_bytes()
    assert subprocess.run([sys.executable, "-B", "-c", DYING_SAVE]).returncode == -signal.SIGXFSZ
    assert [file.stat().st_size for file in Path().glob(".saving-*")] == [400_000]
    assert Path("model.zip").read_bytes() == earlier


def steps_saved():
    return read_model("run/model.zip").state["num_timesteps"] if Path("run/model.zip").exists() else -1


def wait_until(condition, process):
    deadline = time.monotonic() + 600
    while not condition():
        assert process.is_alive() and time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [("PPO2", "n_steps=16 normalize=true learning_rate=lin_1e-3"), ("DQN", "learning_starts=40 buffer_size=500")],
    ids=["PPO2", "DQN"],
)
def test_twenty_kills_never_leave_an_unreadable_checkpoint(algorithm, settings):
    """A checkpoint follows every update, so many kills land within a save. Every fourth falls in the start-up."""
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["baselines_tf2.ppo2"])  # TensorFlow is imported once
    command = f"--algo {algorithm} --env CartPole-v1 -n 1e9 --checkpoint-every 1 --set {settings} --out run"
    moments, steps, within_saves = random.Random(0), 0, 0
    for kill in range(20):
        process = processes.Process(target=main, args=(["train", "--no-progress", *command.split()],))
        process.start()
        try:
            if kill % 4 != 3:
                wait_until(lambda before=steps: steps_saved() > before, process)
            time.sleep(moments.uniform(0, 0.5))
        finally:
            process.kill()
            process.join()
        assert process.exitcode == -signal.SIGKILL
        model = getattr(baselines_tf2, algorithm).load("run/model.zip")
        assert model.num_timesteps >= steps
        steps, command = model.num_timesteps, "--resume run"
        within_saves += any(Path("run").glob(".saving-*"))
    print(f"{steps} timesteps; a half-written file was there after {within_saves} kills")
