"""TensorFlow 1's optimizers as pure functions of flat vectors.

Keras' own differ in their starting slots and in where the rate enters, which changes training.
Each optimizer's slots are one vector too, made by its ``*_slots`` function.
"""

from collections.abc import Sequence
from typing import Optional, Union

import numpy as np

from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.dispatch import unfused

Scalar = Union[tf.Tensor, float]

_BETA1, _BETA2 = 0.9, 0.999


def adam_slots(size: int) -> np.ndarray:
    """``[2 * size + 1]``: the mean gradient, its mean square, and the number of steps taken."""
    return np.zeros(2 * size + 1, np.float32)


def adam(
    weights: tf.Tensor, slots: tf.Tensor, gradient: tf.Tensor, rate: Scalar, epsilon: Scalar = 1e-8
) -> tuple[tf.Tensor, tf.Tensor]:
    """One step of Adam (Kingma and Ba 2015), in the form at the end of their section 2.

    :return: the new weights and slots.
    """
    size = weights.shape[0]
    mean, square, steps = tf.split(slots, [size, size, 1])
    mean += (1 - _BETA1) * (gradient - mean)
    square += (1 - _BETA2) * (tf.square(gradient) - square)
    steps += 1
    step_size = rate * tf.sqrt(-tf.math.expm1(steps * np.log(_BETA2))) / -tf.math.expm1(steps * np.log(_BETA1))
    slots = tf.concat(unfused(mean, square, steps), axis=0)  # a fused concatenation is not vectorized
    return weights - step_size * mean / (tf.sqrt(square) + epsilon), slots


def rmsprop_slots(size: int) -> np.ndarray:
    """``[2 * size]``: the mean square gradient, which starts at one, and the last step."""
    return np.repeat(np.float32([1, 0]), size)


def rmsprop(
    weights: tf.Tensor,
    slots: tf.Tensor,
    gradient: tf.Tensor,
    rate: Scalar,
    decay: Scalar,
    epsilon: Scalar,
    momentum: Scalar = 0.0,
) -> tuple[tf.Tensor, tf.Tensor]:
    """One step of RMSProp, with epsilon inside the root.

    :return: the new weights and slots.
    """
    square, step = tf.split(slots, 2)
    square += (1 - decay) * (tf.square(gradient) - square)
    step = momentum * step + rate * gradient * tf.math.rsqrt(square + epsilon)
    return weights - step, tf.concat([square, step], axis=0)


def _norm(vector: tf.Tensor) -> tf.Tensor:
    """In one pass, where ``tf.norm`` stores the squares."""
    return tf.sqrt(2 * tf.nn.l2_loss(vector))


def clip_by_norm(gradient: tf.Tensor, limit: Optional[Scalar]) -> tf.Tensor:
    """Shorten a gradient to the limit if it is longer. None is no limit."""
    if limit is None:
        return gradient
    return gradient * tf.minimum(1.0, limit / tf.maximum(_norm(gradient), 1e-30))


def clip_pieces(gradient: tf.Tensor, sizes: Sequence[int], limit: Scalar) -> tf.Tensor:
    """Clip the norm of each piece of a flat gradient by itself."""

    def clip() -> tf.Tensor:
        return tf.concat([clip_by_norm(piece, limit) for piece in tf.split(gradient, sizes)], axis=0)

    # Mostly the whole is within the limit, and one norm costs far less than one for each piece.
    return tf.cond(_norm(gradient) <= limit, lambda: gradient, clip)
