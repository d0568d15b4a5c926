import numpy as np
import pytest

from baselines_tf2.acktr.acktr import sampled_log_likelihood
from baselines_tf2.acktr.factors import Block, kronecker_factors
from baselines_tf2.acktr.kfac import DAMPING, Kfac
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.weights import Weights

NOISE = np.random.RandomState(0)


def factors_of(model, **arrays):
    found = []

    @tf.function(autograph=False)
    def trace(weights):
        blocks, factors = kronecker_factors(weights, model(weights))
        found.extend(blocks)
        return factors

    factors = trace({name: tf.constant(x, tf.float32) for name, x in arrays.items()})
    return found, [factor.numpy() for factor in factors]


def test_the_critics_factors_are_those_of_a_gaussian_with_sampled_targets():
    inputs, noise = NOISE.normal(size=(6, 3)).astype(np.float32), NOISE.normal(size=6).astype(np.float32)

    def likelihood(weights):
        tf.matmul(inputs, weights["unused"])
        return sampled_log_likelihood(tf.zeros(6), (tf.matmul(inputs, weights["w"]) + weights["b"])[:, 0], noise, 0.5)

    blocks, factors = factors_of(likelihood, w=np.ones((3, 1)), b=np.ones(1), unused=np.ones((3, 2)))

    # Each row's gradient with respect to its value is 2 * 0.5 * noise. The bias shares the kernel's second factor.
    assert blocks == [Block("w", 0, 1), Block("b", None, 1)]
    assert factors[0] == pytest.approx(inputs.T @ inputs / 6, abs=1e-5)
    assert factors[1] == pytest.approx(np.mean(noise**2), rel=1e-5)


def test_a_convolutions_factors_count_its_positions():
    images, slopes = (
        NOISE.normal(size=(2, 3, 4, 1)).astype(np.float32),
        NOISE.normal(size=(2, 2, 3, 2)).astype(np.float32),
    )

    def likelihood(weights):
        outputs = tf.nn.bias_add(tf.nn.conv2d(images, weights["w"], 1, "VALID"), weights["b"])
        return tf.reduce_mean(tf.reduce_sum(outputs * slopes, axis=[1, 2, 3]))

    blocks, factors = factors_of(likelihood, w=np.ones((2, 2, 1, 2)), b=np.ones(2))

    patches = np.array([image[y : y + 2, x : x + 2].ravel() for image in images for y in range(2) for x in range(3)])
    rows = slopes.reshape(12, 2)
    assert blocks == [Block("w", 0, 1)]
    assert factors[0] == pytest.approx(patches.T @ patches / 12 / 6, abs=1e-5)
    assert factors[1] == pytest.approx(rows.T @ rows / 12 * 6**2, rel=1e-4)


def test_preconditioning_solves_the_damped_kronecker_system():
    left, right = (x.T @ x for x in (NOISE.normal(size=(5, 3)), NOISE.normal(size=(5, 2))))
    layout = Weights({"w": np.zeros((3, 2)), "b": np.zeros(2), "other": np.zeros(1)})
    kfac = Kfac(layout, [Block("w", 0, 1), Block("b", None, 1)], [3, 2])
    state = {name: tf.constant(x) for name, x in kfac.initial_slots().items()} | {"kfac_counts": tf.constant([9.0, 0])}
    gradient = NOISE.normal(size=9).astype(np.float32)

    state |= kfac.decompose(state, tf.constant(np.r_[left.ravel(), right.ravel()], tf.float32), tf.constant(1.0))
    natural = kfac.precondition(state, tf.constant(gradient)).numpy()

    assert natural[:6] == pytest.approx(
        np.linalg.solve(np.kron(left, right) + DAMPING * np.eye(6), gradient[:6]), rel=1e-3
    )
    assert natural[6:8] == pytest.approx(np.linalg.solve(right + DAMPING * np.eye(2), gradient[6:8]), rel=1e-3)
    assert natural[8] == gradient[8]
