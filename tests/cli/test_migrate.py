import os
import subprocess
import sys
from pathlib import Path

import pytest

from baselines_tf2.cli import main
from baselines_tf2.common.env_api import set_env_maker

SCRIPT = """import gym
import numpy as np
from stable_baselines.common.vec_env import SubprocVecEnv
from stable_baselines.common import make_vec_env

gym.register("Short-v0", entry_point="gym.envs.classic_control:CartPoleEnv", max_episode_steps=1)
if __name__ == "__main__":
    env = make_vec_env("Short-v0", vec_env_cls=SubprocVecEnv)
    env.reset()
    print(env.step(np.zeros(1, np.int))[2], len(env.env_method("step", 0)[0]), "Ant-v3")
"""


@pytest.fixture(autouse=True)
def project():
    for name in ("project/train.py", "project/env/lib.py", "project/.git/hook.py"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(SCRIPT)
    Path("project/env/pyvenv.cfg").touch()
    yield
    set_env_maker(None)  # checking a script's names imports the old gym


def test_without_write_it_only_shows_the_diff_and_what_is_left(capsys):
    Path("project/requirements.txt").write_text("gymnasium\nstable-baselines[mpi]==2.10.0\ntensorflow==1.15\n")
    Path("project/play.ipynb").write_text('{"cells": [{"source": ["from stable_baselines import PPO2"]}]}')
    assert main(["migrate", "project"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert "+from baselines_tf2.common import make_vec_env" in lines
    places = [line.split(": ")[0] for line in lines if line.startswith("project/")]
    assert places == [
        f"project/{at}" for at in ("play.ipynb:1", "requirements.txt:2", "requirements.txt:3", "train.py:10")
    ]
    assert Path("project/train.py").read_text() == SCRIPT


def test_the_written_script_runs_under_plain_python_and_a_broken_file_stops_nothing(capsys):
    Path("project/a.py").write_text("import gym\nprint 'two'\n")
    Path("project/b.py").write_bytes(b"import gym  # caf\xe9\n")
    os.chmod("project/train.py", 0o750)
    assert main(["migrate", "project", "--write"]) == 1
    assert [line.split(":")[0] for line in capsys.readouterr().err.splitlines()] == ["project/a.py", "project/b.py"]
    assert subprocess.check_output([sys.executable, "project/train.py"], text=True) == "[ True] 4 Ant-v3\n"
    assert os.stat("project/train.py").st_mode & 0o777 == 0o750
    assert Path("project/env/lib.py").read_text() == Path("project/.git/hook.py").read_text() == SCRIPT


@pytest.mark.parametrize(
    ("path", "message"), [("absent", "no file or folder"), ("project/env/pyvenv.cfg", "no Python")]
)
def test_a_wrong_path_gives_one_line(path, message, capsys):
    assert main(["migrate", path]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
