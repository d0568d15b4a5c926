"""From a space's raw values to a network's input, and the layer that extracts features from images."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any, Union

import numpy as np
from gymnasium import spaces

from baselines_tf2._sb3 import policy_answers
from baselines_tf2.engine.backend import keras, tf
from baselines_tf2.envs.nests import map_leaves
from baselines_tf2.networks import wide_bounds
from baselines_tf2.networks.images import is_image
from baselines_tf2.networks.initializers import current_generator
from baselines_tf2.networks.layers import flatten

IMAGES = "images"
# Scaled by bounds beyond this, values of about 1 differ by less than float32 can tell.
_WIDEST_BOUNDS = 1e6


def observation_dtype(space: spaces.Space) -> np.dtype:
    """The type in which observations are stored and handed to a network. Images stay bytes."""
    if isinstance(space, (spaces.Discrete, spaces.MultiDiscrete)):
        return np.dtype(np.int32)
    if not isinstance(space, (spaces.Box, spaces.MultiBinary)):
        raise NotImplementedError(
            f"Observations must be Box, Discrete, MultiDiscrete or MultiBinary, not {space}. A Dict or a Tuple of "
            "these needs MultiInputPolicy, and cannot enter a TF1 graph. Turn anything else into numbers in a wrapper."
        )
    # A MultiBinary has another type than int8 only if a model has chosen one; see ``casts.retyped``.
    integers = space.dtype.kind in "iu" and (isinstance(space, spaces.Box) or space.dtype != np.int8)
    return space.dtype if integers else np.dtype(np.float32)


def observation_batch(observations: Any, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """A batch of observations, each of this shape, in a network's type."""
    batch = np.asarray(observations, dtype)
    if batch.shape[1:] != shape or not batch.ndim:
        raise ValueError(f"Expected a batch of observations of shape {shape}, but got {batch.shape}.")
    return batch


def encode(space: spaces.Space, observations: Any, scale: Union[bool, str] = False) -> Any:
    """A batch of observations as float32, with one-hot rows for discrete ones. A nest is encoded leaf by leaf.

    :param scale: map a Box onto ``[0, 1]``, if all of its bounds are finite. ``IMAGES`` does so for images of bytes.
    """
    if isinstance(space, (spaces.Dict, spaces.Tuple)):
        return map_leaves(lambda leaf, values: encode(leaf, values, scale), space, observations)
    if isinstance(space, spaces.Discrete):
        return tf.one_hot(observations - int(space.start), int(space.n))
    if isinstance(space, spaces.MultiDiscrete):
        columns = tf.unstack(flatten(observations) - space.start.ravel(), axis=1)
        return tf.concat([tf.one_hot(x, int(n)) for x, n in zip(columns, space.nvec.flat, strict=True)], axis=1)
    values = tf.cast(observations, tf.float32)
    scale = is_image(space) and space.dtype == np.uint8 if scale == IMAGES else scale
    if not (scale and isinstance(space, spaces.Box) and space.is_bounded() and np.any(space.low != space.high)):
        return values
    low = space.low.astype(np.float64)
    width = np.where(space.high == space.low, 1.0, space.high - low)
    zeroed = wide_bounds.overflows(space) & (not hasattr(space, wide_bounds.MARK))
    low, width = np.where(zeroed, 0.0, low), np.where(zeroed, np.inf, width)
    low, factor = (np.float32(x.flat[0] if np.ptp(x) == 0 else x) for x in (low, 1 / width))
    return (values - low if low.any() else values) * factor


def joined(features: Any) -> tf.Tensor:
    """``[batch, features]``: the leaves of a nest, flattened and side by side."""
    leaves = [tf.cast(flatten(x), tf.float32) for x in tf.nest.flatten(features)]
    return leaves[0] if len(leaves) == 1 else tf.concat(leaves, axis=1)


def batch_size(observations: Any) -> tf.Tensor:
    """The length of a tensor, or of a nest's leaves."""
    return tf.shape(tf.nest.flatten(observations)[0])[0]


def blank_observations(space: spaces.Space) -> Any:
    """A batch of one observation of zeros, on which layers are built."""
    return map_leaves(lambda leaf: tf.zeros((1, *leaf.shape), observation_dtype(leaf)), space)


def extractor_layer(extractor: Any, options: Mapping[str, Any]) -> keras.layers.Layer:
    """A Keras layer or model as it is, or one made from its class and a policy's spare keyword arguments."""
    if isinstance(extractor, keras.layers.Layer):
        refuse_unknown(options)
        return extractor
    if isinstance(extractor, type) and issubclass(extractor, keras.layers.Layer):
        return extractor(**options)
    raise TypeError(f"An extractor must be a Keras layer or model, or its class, but it is {extractor!r}.")


def refuse_unknown(options: Mapping[str, Any]) -> None:
    """Raise if a policy got keyword arguments that nothing takes."""
    if options:
        remedy = policy_answers(options) or "Check the spelling in policy_kwargs."
        raise ValueError(f"Unknown keywords for policy: {sorted(options)}. {remedy}")


def warn_if_scaling_blinds(space: spaces.Space) -> None:
    """For a new model whose extractor gets observations scaled by their bounds."""
    if current_generator() is not None and isinstance(space, spaces.Box) and space.is_bounded():
        widest = np.max(space.high.astype(np.float64) / 2 - space.low.astype(np.float64) / 2)
        if space.dtype.kind == "f" and widest > _WIDEST_BOUNDS:
            warnings.warn(
                f"cnn_extractor gets observations scaled by their bounds, which reach {widest:.0e}, so it cannot tell "
                "them apart. Pass the layer as features_extractor, which gets vectors unscaled.",
                stacklevel=2,
            )


def activation_of(act_fun: Any) -> Callable[[tf.Tensor], tf.Tensor]:
    """A policy's ``act_fun`` as a function. It may be Keras' name of one, or a layer without weights or its class."""
    if isinstance(act_fun, str) and callable(getattr(keras.activations, act_fun, None)):
        return keras.activations.get(act_fun)
    if isinstance(act_fun, type) and issubclass(act_fun, keras.layers.Layer):
        act_fun = act_fun()
    if isinstance(act_fun, keras.layers.Layer):
        trial = act_fun if act_fun.built else type(act_fun).from_config(act_fun.get_config())
        if not trial.built:
            trial(tf.zeros((1, 2)))
        if trial.weights:
            raise ValueError(
                f"act_fun serves all layers, so it cannot have weights. Put {trial.name} in a features_extractor."
            )
    if not callable(act_fun):
        raise TypeError(f"act_fun must be a function such as tf.nn.relu, or a name such as 'relu', not {act_fun!r}.")
    return act_fun
