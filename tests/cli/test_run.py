import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest


def run(*words, files=None, **variables):
    for name, text in (files or {}).items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    command = [sys.executable, "-m", "baselines_tf2", "run", *words]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, env={**os.environ, **variables})


def test_a_script_gets_its_arguments_its_folder_the_old_names_and_its_exit_status():
    script = """
import os, sys
import numpy as np
import neighbour, baselines_tf2.bench.monitor, stable_baselines.bench.monitor
from gym.spaces.box import Box
assert stable_baselines.bench.monitor is baselines_tf2.bench.monitor
assert stable_baselines.bench.__spec__.name == "baselines_tf2.bench"
assert np.float is float and np.product([2, 3]) == 6 and np.asscalar(np.array([1], copy=False)) == 1
try:
    import stable_baselines.nothing
except ModuleNotFoundError as error:
    print(error.name, stable_baselines.__version__, "tensorflow" in sys.modules)
print(__name__, sys.argv[1:], os.environ["BASELINES_TF2_TRUST_MODELS"])
sys.exit(3)
"""
    files = {"my code/a.py": script, "my code/neighbour.py": "import gym"}
    result = run("--trust-models", "my code/a.py", "--help", "--", "-m", files=files)
    expected = ["stable_baselines.nothing 2.10.2 False", "__main__ ['--help', '--', '-m'] 1"]
    assert (result.stdout.splitlines(), result.stderr, result.returncode) == (expected, "", 3)


def test_the_users_code_gets_tf1_while_installed_packages_keep_tf2():
    script = """
import sys
import tensorflow as tf, tensorflow.keras.backend as K, tensorflow.compat.v1 as v1, tensorflow.contrib.layers as tcl
import tensorflow.python.util.deprecation as deprecation
from tensorflow.keras.layers import Dense
from tensorflow.train import AdamOptimizer
from tensorflow.contrib import rnn
import library
real = sys.modules["tensorflow"]
assert tf is v1 is not real and tcl is tf.contrib.layers and AdamOptimizer is real.compat.v1.train.AdamOptimizer
assert tf.nn.dropout is real.compat.v1.nn.dropout is not library.tf.nn.dropout
assert library.tf is real and library.tf.Session is tf.Session and not hasattr(real, "nothing")
print(K.epsilon(), Dense is tf.keras.layers.Dense, deprecation.__name__)
"""
    files = {"a.py": script, "site-packages/library.py": "import tensorflow as tf"}
    result = run("a.py", files=files, PYTHONPATH=os.path.abspath("site-packages"))
    assert (result.stdout, result.stderr) == ("1e-07 True tensorflow.python.util.deprecation\n", "")


WORKERS = """
import multiprocessing
import gym, numpy as np
from stable_baselines.common.vec_env import SubprocVecEnv

gym.register("Short-v0", entry_point="gym.envs.classic_control:CartPoleEnv", max_episode_steps=1)

def old_name():
    return np.int(gym.spec("Short-v0").max_episode_steps)

def play():
    env = SubprocVecEnv([lambda: gym.make("Short-v0")])
    env.reset()
    print(env.step([0])[2])
"""
GUARDED = """
if __name__ == "__main__":
    play()
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.apply(old_name))
"""


@pytest.mark.parametrize(
    ("words", "ending", "output"), [(["-m", "a"], GUARDED, "[ True]\n1\n"), (["a.py"], "play()", "[ True]\n")]
)
def test_the_old_names_reach_workers_with_or_without_a_guard(words, ending, output):
    result = run(*words, files={"a.py": WORKERS + ending})
    assert (result.stdout, result.stderr) == (output, "")


def test_an_installed_gym_is_kept_and_a_new_one_is_pointed_out():
    files = {
        "a.py": "import gym; print(gym.mine)",
        "site/gym.py": "mine = 1",
        "site/gym-0.26.2.dist-info/METADATA": "Name: gym\nVersion: 0.26.2\n",
    }
    result = run("a.py", files=files, PYTHONPATH="site")
    assert result.stdout == "1\n" and "pip uninstall gym" in result.stderr


def test_an_array_of_one_element_is_a_number_or_gets_a_remedy_and_a_traceback_starts_in_the_script():
    script = "import numpy, warnings; warnings.simplefilter('ignore'); print(float(numpy.ones(1))); 1 / 0"
    result = run("a.py", files={"a.py": script})
    if np.lib.NumpyVersion(np.__version__) < "2.4.0":
        assert result.stdout == "1.0\n"
    else:
        assert 'pip install "numpy<2.3"' in result.stderr
    assert result.returncode == 1 and result.stderr.splitlines()[1].endswith('a.py", line 1, in <module>')


@pytest.mark.parametrize(
    ("words", "message"),
    [([], "name the script"), (["absent.py"], "no file"), (["a.ipynb"], "install()"), (["--x", "a.py"], "--x")],
)
def test_a_mistake_gives_one_line(words, message):
    result = run(*words, files={"a.ipynb": "{}"})
    (line,) = result.stderr.splitlines()
    assert result.returncode and message in line


def test_a_plain_import_patches_nothing():
    script = (
        "import builtins, importlib.util, numpy, baselines_tf2.migration\n"
        "print(importlib.util.find_spec('stable_baselines'), 'float' in vars(numpy), builtins.__import__)"
    )
    assert subprocess.check_output([sys.executable, "-c", script]) == b"None False <built-in function __import__>\n"
