"""``compute_dtype="bfloat16"``: the same training, to about three digits."""

import numpy as np
import pytest

from baselines_tf2 import A2C, DQN, PPO2, SAC, TD3, TQC
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.precision import computing_in, product

SLOW = pytest.mark.slow
OFF_POLICY = {"learning_starts": 30, "batch_size": 16, "train_freq": 1}


def flat(model):
    return np.concatenate([x.ravel() for x in model.get_parameters().values()])


@pytest.mark.parametrize(
    ("algorithm", "task", "options"),
    [
        (A2C, "CartPole-v1", {}),
        pytest.param(PPO2, "CartPole-v1", {"n_steps": 32}, marks=SLOW),
        pytest.param(DQN, "CartPole-v1", OFF_POLICY, marks=SLOW),
        *(pytest.param(x, "Pendulum-v1", {**OFF_POLICY, "gradient_steps": 1}, marks=SLOW) for x in (SAC, TD3, TQC)),
    ],
)
def test_updates_differ_by_rounding_alone_and_the_setting_is_saved(algorithm, task, options, tmp_path):
    steps = []
    for dtype in ("float32", "bfloat16"):
        model = algorithm("MlpPolicy", task, seed=0, compute_dtype=dtype, **options)
        start = flat(model)
        steps.append(flat(model.learn(35)) - start)
    model.save(tmp_path / "model")

    assert steps[1].dtype == np.float32
    assert 1e-5 < np.linalg.norm(steps[1] - steps[0]) / np.linalg.norm(steps[0]) < 0.2
    assert algorithm.load(tmp_path / "model").compute_dtype == "bfloat16"


def test_a_head_keeps_all_its_digits():
    inputs = tf.constant([[1.001]])  # bfloat16's next number after 1 is 1.0078

    with computing_in("bfloat16"):
        hidden, head = (product(tf.matmul, inputs, tf.ones([1, width]))[0, 0] for width in (64, 1))

    assert (hidden, head) == (1.0, inputs[0, 0])


def test_another_type_is_refused():
    with pytest.raises(ValueError, match="compute_dtype.*'float32' or 'bfloat16'"):
        A2C("MlpPolicy", "CartPole-v1", compute_dtype="float16")
