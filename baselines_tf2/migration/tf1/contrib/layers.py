"""The common functions of ``tf.contrib.layers``, with their old defaults and variable names."""

from collections.abc import Callable, Sequence
from typing import Any, Optional, Union

import numpy as np

from baselines_tf2.engine.backend import tf

v1 = tf.compat.v1
Function = Optional[Callable[..., Any]]
Size = Union[int, Sequence[int]]


def xavier_initializer(uniform: bool = True, seed: Optional[int] = None, dtype: Any = tf.float32) -> Any:
    """Glorot's initializer."""
    return variance_scaling_initializer(1.0, "FAN_AVG", uniform, seed, dtype)


def variance_scaling_initializer(
    factor: float = 2.0,
    mode: str = "FAN_IN",
    uniform: bool = False,
    seed: Optional[int] = None,
    dtype: Any = tf.float32,
) -> Any:
    """An initializer of variance ``factor / fan``; He's by default."""
    distribution = "uniform" if uniform else "truncated_normal"
    return v1.variance_scaling_initializer(factor, mode.lower(), distribution, seed, dtype)


def l1_regularizer(scale: float, scope: Optional[str] = None) -> Callable[[tf.Tensor], tf.Tensor]:
    """The function ``scale * sum(|w|)``."""
    return lambda weights: tf.multiply(float(scale), tf.reduce_sum(tf.abs(weights)), name=scope)


def l2_regularizer(scale: float, scope: Optional[str] = None) -> Callable[[tf.Tensor], tf.Tensor]:
    """The function ``scale * sum(w ** 2) / 2``."""
    return lambda weights: tf.multiply(float(scale), tf.nn.l2_loss(weights), name=scope)


def flatten(inputs: tf.Tensor, outputs_collections: Any = None, scope: Optional[str] = None) -> tf.Tensor:
    """Join all axes after the first."""
    return _collected(tf.reshape(inputs, [-1, inputs.shape[1:].num_elements()], name=scope), outputs_collections)


def _collected(outputs: tf.Tensor, collections: Any) -> tf.Tensor:
    if collections:
        v1.add_to_collections(collections, outputs)
    return outputs


def _weighted(
    product: Callable[[tf.Tensor], tf.Tensor],
    shape: Sequence[int],
    default_scope: str,
    activation_fn: Function = tf.nn.relu,
    normalizer_fn: Function = None,
    normalizer_params: Optional[dict[str, Any]] = None,
    weights_initializer: Function = None,
    weights_regularizer: Function = None,
    biases_initializer: Function = v1.zeros_initializer,
    biases_regularizer: Function = None,
    reuse: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> tf.Tensor:
    """``product(weights)``, then a normalizer or else biases, then the activation."""

    def variable(name: str, dims: Sequence[int], initializer: Any, regularizer: Function) -> Any:
        return v1.get_variable(name, dims, initializer=initializer, regularizer=regularizer, trainable=trainable)

    with v1.variable_scope(scope, default_scope, reuse=reuse):
        outputs = product(variable("weights", shape, weights_initializer or xavier_initializer(), weights_regularizer))
        if normalizer_fn is not None:
            outputs = normalizer_fn(outputs, **(normalizer_params or {}))
        elif biases_initializer is not None:
            outputs += variable("biases", shape[-1:], biases_initializer, biases_regularizer)
        return _collected(outputs if activation_fn is None else activation_fn(outputs), outputs_collections)


def fully_connected(inputs: tf.Tensor, num_outputs: int, *args: Any, **kwargs: Any) -> tf.Tensor:
    """A dense layer, with ReLU unless ``activation_fn`` says otherwise."""
    shape = [int(inputs.shape[-1]), num_outputs]
    return _weighted(lambda weights: tf.matmul(inputs, weights), shape, "fully_connected", *args, **kwargs)


def conv2d(
    inputs: tf.Tensor,
    num_outputs: int,
    kernel_size: Size,
    stride: Size = 1,
    padding: str = "SAME",
    data_format: Optional[str] = None,
    rate: Size = 1,
    *args: Any,
    **kwargs: Any,
) -> tf.Tensor:
    """A convolution of NHWC images, with ReLU unless ``activation_fn`` says otherwise."""
    if data_format not in (None, "NHWC"):
        raise ValueError(f"conv2d takes NHWC images, not {data_format}: transpose them, or use tf.layers.conv2d")
    shape = [*np.broadcast_to(kernel_size, 2).tolist(), int(inputs.shape[-1]), num_outputs]

    def convolve(weights: tf.Tensor) -> tf.Tensor:
        return v1.nn.conv2d(inputs, weights, stride, padding.upper(), dilations=rate)

    return _weighted(convolve, shape, "Conv", *args, **kwargs)


def max_pool2d(
    inputs: tf.Tensor, kernel_size: Size, stride: Size = 2, padding: str = "VALID", *, scope: Optional[str] = None
) -> tf.Tensor:
    """The maximum of each patch of NHWC images."""
    return v1.nn.max_pool2d(inputs, kernel_size, stride, padding.upper(), name=scope)


def avg_pool2d(
    inputs: tf.Tensor, kernel_size: Size, stride: Size = 2, padding: str = "VALID", *, scope: Optional[str] = None
) -> tf.Tensor:
    """The mean of each patch of NHWC images."""
    return v1.nn.avg_pool2d(inputs, kernel_size, stride, padding.upper(), name=scope)


def layer_norm(
    inputs: tf.Tensor,
    center: bool = True,
    scale: bool = True,
    activation_fn: Function = None,
    reuse: Any = None,
    *,
    trainable: bool = True,
    begin_norm_axis: int = 1,
    begin_params_axis: int = -1,
    scope: Any = None,
) -> tf.Tensor:
    """Standardize each sample from ``begin_norm_axis`` on, then apply ``gamma`` and ``beta``."""
    options = {"shape": inputs.shape[begin_params_axis:], "trainable": trainable}
    with v1.variable_scope(scope, "LayerNorm", reuse=reuse):
        beta = v1.get_variable("beta", initializer=v1.zeros_initializer(), **options) if center else None
        gamma = v1.get_variable("gamma", initializer=v1.ones_initializer(), **options) if scale else None
        mean, variance = tf.nn.moments(inputs, list(range(inputs.shape.rank))[begin_norm_axis:], keepdims=True)
        outputs = tf.nn.batch_normalization(inputs, mean, variance, beta, gamma, 1e-12)
        return outputs if activation_fn is None else activation_fn(outputs)


convolution2d = conv2d
xavier_initializer_conv2d = xavier_initializer
