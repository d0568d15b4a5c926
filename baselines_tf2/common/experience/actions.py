"""From a policy's actions to an env's: clipped to a Box, or counted from a discrete space's start."""

from collections.abc import Callable

import numpy as np
from gymnasium import spaces

from baselines_tf2.engine.backend import tf


def action_converter(space: spaces.Space) -> Callable[[np.ndarray], np.ndarray]:
    """The conversion as a function of a batch in NumPy."""
    if isinstance(space, spaces.Box):
        low, high = space.low[None], space.high[None]  # a batch of one then needs no broadcasting
        return lambda actions: np.minimum(np.maximum(actions, low), high)
    start = getattr(space, "start", 0)
    return (lambda actions: actions + start) if np.any(start) else (lambda actions: actions)


def converted_actions(space: spaces.Space, actions: tf.Tensor) -> tf.Tensor:
    """The conversion in a graph."""
    if isinstance(space, spaces.Box):
        return tf.minimum(tf.maximum(actions, np.float32(space.low)), np.float32(space.high))
    start = getattr(space, "start", 0)
    return actions + start if np.any(start) else actions
