import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

SCRIPT = """
import gc, os, sys
stdout = sys.stdout
if os.environ["BASELINES_TF2_COMPILE"] == "0":  # as under pythonw, or after 2>&-
    os.close(2)
    sys.stdout = sys.stderr = None
import numpy as np
from baselines_tf2.engine.backend import keras, tf
tf.__version__ = sys.argv[2] or tf.__version__
from baselines_tf2 import PPO2

model = PPO2("MlpPolicy", "CartPole-v1", n_steps=32, seed=0, verbose=int(sys.stdout is None))
before = model.get_parameters()["model/pi/w:0"]
np.save(sys.argv[1], model.learn(64).get_parameters()["model/pi/w:0"] - before)
print(gc.isenabled(), gc.get_freeze_count(), os.environ["TF_FORCE_GPU_ALLOW_GROWTH"], file=stdout)
print(*sys.modules, file=stdout, flush=True)
"""
USES_THE_DEFERRED = """
import h5py, matplotlib.pyplot
matplotlib.use("agg")
assert type(h5py) is type(sys)
keras.visualization.plot_image_gallery(np.zeros((2, 4, 4, 3)), path="gallery.png")
keras.saving.save_model(keras.Sequential([keras.Input([1]), keras.layers.Dense(3)]), "network.h5")
assert keras.saving.load_model("network.h5").output_shape == (None, 3)
assert keras.wrappers.SKLearnRegressor.__name__ == "SKLearnRegressor"
with tf.summary.create_file_writer("events").as_default():
    assert tf.summary.scalar("x", 1.0, step=0)
"""
UNUSED = {"tensorflow_probability", "tf_keras", "jax", "matplotlib", "cv2", "tensorboard", "sklearn", "IPython"}


def train(folder, compiles="1", version="", afterwards=""):
    environment = os.environ | {"BASELINES_TF2_COMPILE": compiles, "XLA_FLAGS": f"--xla_dump_to={folder / 'xla'}"}
    command = [sys.executable, "-c", SCRIPT + afterwards, "moved.npy", version]
    result = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    settings, modules = result.stdout.splitlines()[:2]
    assert settings == "True 0 true"
    return SimpleNamespace(folder=folder, modules=set(modules.split()), moved=np.load(folder / "moved.npy"))


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    return train(tmp_path_factory.mktemp("usual"), afterwards=USES_THE_DEFERRED)


def distance(run, usual):
    return np.linalg.norm(run.moved - usual.moved) / np.linalg.norm(usual.moved)


def test_a_run_imports_nothing_that_it_does_not_use_and_the_user_still_can(usual):
    assert not usual.modules & UNUSED
    assert (usual.folder / "gallery.png").exists()


def test_without_compilation_or_standard_streams_xla_is_not_used_and_training_is_the_same(tmp_path, usual):
    plain = train(tmp_path, compiles="0")

    assert (usual.folder / "xla").exists() and not (tmp_path / "xla").exists()
    assert distance(plain, usual) < 1e-3


def test_an_untested_tensorflow_trains_the_same_by_public_calls(tmp_path, usual):
    future = train(tmp_path, version="2.99.0")

    assert "baselines_tf2.engine.internals" not in future.modules
    assert (tmp_path / "xla").exists()
    assert distance(future, usual) < 1e-3
