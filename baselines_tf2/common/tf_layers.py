"""The layer functions of graph-style policies and extractors. They keep their weights in TF1 variable scopes."""

import math
from collections.abc import Sequence
from typing import Any, Union

from baselines_tf2.common.networks.initializers import RELU_GAIN, ortho_init
from baselines_tf2.common.networks.layers import NATURE_CONVOLUTIONS, NATURE_FEATURES
from baselines_tf2.engine.backend import tf

_v1 = tf.compat.v1


def linear(
    input_tensor: tf.Tensor, scope: str, n_hidden: int, *, init_scale: float = 1.0, init_bias: float = 0.0
) -> tf.Tensor:
    """A dense layer with an orthogonal kernel ``<scope>/w`` and a bias ``<scope>/b``."""
    with _v1.variable_scope(scope):
        kernel = _v1.get_variable("w", [input_tensor.shape[1], n_hidden], initializer=ortho_init(init_scale))
        bias = _v1.get_variable("b", [n_hidden], initializer=_v1.constant_initializer(init_bias))
        return tf.matmul(input_tensor, kernel) + bias


def conv(
    input_tensor: tf.Tensor,
    scope: str,
    *,
    n_filters: int,
    filter_size: Union[int, Sequence[int]],
    stride: int,
    pad: str = "VALID",
    init_scale: float = 1.0,
    data_format: str = "NHWC",
    one_dim_bias: bool = False,
) -> tf.Tensor:
    """A 2-D convolution with an orthogonal kernel ``<scope>/w`` and a bias ``<scope>/b``.

    :param filter_size: a side, or a height and a width.
    :param one_dim_bias: store the bias as ``[n_filters]`` and not as ``[1, n_filters, 1, 1]``.
    """
    window = list(filter_size) if isinstance(filter_size, Sequence) else [filter_size] * 2
    kernel_shape = [*window, input_tensor.shape[data_format.index("C")], n_filters]
    bias_shape = [n_filters] if one_dim_bias else [1, n_filters, 1, 1]
    with _v1.variable_scope(scope):
        kernel = _v1.get_variable("w", kernel_shape, initializer=ortho_init(init_scale))
        bias = _v1.get_variable("b", bias_shape, initializer=_v1.zeros_initializer())
        output = tf.nn.conv2d(input_tensor, kernel, stride, pad, data_format)
        return tf.nn.bias_add(output, tf.reshape(bias, [-1]), data_format)


def conv_to_fc(input_tensor: tf.Tensor) -> tf.Tensor:
    """Flatten all axes but the batch's."""
    return tf.reshape(input_tensor, [-1, math.prod(input_tensor.shape.as_list()[1:])])


def nature_cnn(scaled_images: tf.Tensor, **kwargs: Any) -> tf.Tensor:
    """The network of Mnih et al. (2015), ending in 512 features. ``kwargs`` go to :func:`conv`.

    A policy that gets this very function, and no ``kwargs``, builds it from Keras layers instead.
    """
    features = scaled_images
    for name, filters, size, stride in NATURE_CONVOLUTIONS:
        options = {"n_filters": filters, "filter_size": size, "stride": stride, "init_scale": RELU_GAIN, **kwargs}
        features = tf.nn.relu(conv(features, name, **options))
    return tf.nn.relu(linear(conv_to_fc(features), "fc1", NATURE_FEATURES, init_scale=RELU_GAIN))
