"""TRPO's step (Schulman et al. 2015, appendix C), as pure functions of flat vectors."""

from collections.abc import Callable

from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.optimizers import Scalar

Product = Callable[[tf.Tensor], tf.Tensor]

_RESIDUAL_TOLERANCE = 1e-10
_TRIES = 10
#: How far a step's real divergence may exceed the bound that its quadratic model meets.
_KL_SLACK = 1.5


def _dot(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(first * second)


def conjugate_gradient(product: Product, target: tf.Tensor, iterations: Scalar) -> tf.Tensor:
    """Approximately solve ``product(x) = target``, for a symmetric positive definite linear map."""

    def unfinished(index: tf.Tensor, error: tf.Tensor, *_: tf.Tensor) -> tf.Tensor:
        return (index < iterations) & ((index < 1) | (error >= _RESIDUAL_TOLERANCE))

    def iterate(
        index: tf.Tensor, error: tf.Tensor, solution: tf.Tensor, residual: tf.Tensor, direction: tf.Tensor
    ) -> tuple[tf.Tensor, ...]:
        image = product(direction)
        length = error / _dot(direction, image)
        residual -= length * image
        new_error = _dot(residual, residual)
        return index + 1, new_error, solution + length * direction, residual, residual + new_error / error * direction

    start = (tf.zeros(()), _dot(target, target), tf.zeros_like(target), target, target)
    return tf.while_loop(unfinished, iterate, start, parallel_iterations=1)[2]


def natural_step(fisher_product: Product, gradient: tf.Tensor, iterations: Scalar, max_kl: Scalar) -> tf.Tensor:
    """The natural gradient, scaled so that the quadratic model of the divergence equals ``max_kl``."""
    direction = conjugate_gradient(fisher_product, gradient, iterations)
    return direction * tf.sqrt(max_kl / tf.abs(0.5 * _dot(direction, fisher_product(direction))))


def line_search(
    measure: Callable[[tf.Tensor], tf.Tensor], weights: tf.Tensor, before: tf.Tensor, step: tf.Tensor, max_kl: Scalar
) -> tuple[tf.Tensor, tf.Tensor]:
    """Halve a step until the objective does not fall and the divergence is within bounds, or else take none.

    :param measure: gives a vector that starts with the objective and the divergence.
    :param before: ``measure(weights)``.
    :return: the new weights and their measures.
    """

    def attempt(index: tf.Tensor, *_: tf.Tensor) -> tuple[tf.Tensor, ...]:
        trial = weights + step * 0.5**index
        after = measure(trial)
        good = tf.reduce_all(tf.math.is_finite(after)) & (after[1] <= _KL_SLACK * max_kl) & (after[0] >= before[0])
        return index + 1, good, tf.where(good, trial, weights), tf.where(good, after, before)

    start = (tf.zeros(()), tf.constant(False), weights, before)
    return tuple(
        tf.while_loop(lambda index, good, *_: (index < _TRIES) & ~good, attempt, start, parallel_iterations=1)[2:]
    )
