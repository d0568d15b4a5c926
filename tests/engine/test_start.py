import os
import subprocess
import sys

import numpy as np

SCRIPT = """
import gc, sys
import numpy as np
from baselines_tf2 import PPO2
from baselines_tf2.engine.backend import tf

model = PPO2("MlpPolicy", "CartPole-v1", n_steps=32, seed=0)
before = model.get_parameters()["model/pi/w:0"]
np.save(sys.argv[1], model.learn(64).get_parameters()["model/pi/w:0"] - before)
print(gc.isenabled(), gc.get_freeze_count(), "tf_keras" in sys.modules)
"""


def train(tmp_path, setting):
    dump = tmp_path / f"xla{setting}"
    environment = os.environ | {"BASELINES_TF2_COMPILE": setting, "XLA_FLAGS": f"--xla_dump_to={dump}"}
    command = [sys.executable, "-c", SCRIPT, tmp_path / f"{setting}.npy"]
    return subprocess.run(command, env=environment, capture_output=True, text=True), dump


def test_without_compilation_xla_is_not_used_and_training_is_the_same(tmp_path):
    (compiled, compiled_dump), (plain, plain_dump) = train(tmp_path, "1"), train(tmp_path, "0")

    assert compiled.stdout == plain.stdout == "True 0 False\n", compiled.stderr + plain.stderr
    assert compiled_dump.exists() and not plain_dump.exists()
    moved = np.load(tmp_path / "1.npy")
    assert np.linalg.norm(np.load(tmp_path / "0.npy") - moved) < 1e-3 * np.linalg.norm(moved)
