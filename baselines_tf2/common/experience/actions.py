"""Between a policy's actions and an env's, which are clipped to a Box or counted from a discrete space's start."""

from collections.abc import Callable
from typing import Any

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


def policy_actions(space: spaces.Space, actions: Any, count: int) -> np.ndarray:
    """A user's actions, one for each of ``count`` observations, as a batch of the policy's."""
    shape = (count, *space.shape)
    if np.size(actions) != np.prod(shape):
        raise ValueError(f"Expected one action for each observation, of shape {shape}, not {np.shape(actions)}.")
    taken = np.reshape(actions, shape) - getattr(space, "start", 0)
    choices = space.n if isinstance(space, spaces.Discrete) else getattr(space, "nvec", None)
    if choices is not None and np.any((taken < 0) | (taken >= choices)):
        raise ValueError(f"The actions must be in {space}, but they are {actions!r:.200}.")
    return taken
