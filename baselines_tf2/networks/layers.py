"""Keras layers whose weights have the names and shapes of Stable Baselines' files."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from baselines_tf2.engine.backend import keras, tf
from baselines_tf2.engine.precision import product
from baselines_tf2.networks.images import NATURE_SIDE, channels_last, sides
from baselines_tf2.networks.initializers import RELU_GAIN, ortho_init

# Name, filters, side and stride.
NATURE_CONVOLUTIONS = (("c1", 32, 8, 4), ("c2", 64, 4, 2), ("c3", 64, 3, 1))
NATURE_FEATURES = 512
_SMALL_FEATURES, _LONG_SIDE = 128, 12


class NamedLayer(keras.layers.Layer):
    """A float32 layer whose name and weights' names are the last parts of its parameters' names."""

    def __init__(self, name: str) -> None:
        super().__init__(name=name, dtype="float32")

    def named_variables(self) -> dict[str, Any]:
        """The Keras variables in the order of the files, under names such as ``pi_fc0/w``."""
        return {f"{self.name}/{variable.name}": variable for variable in self.weights}


class Linear(NamedLayer):
    """A dense layer with no activation.

    :param weight_names: those of the kernel and the bias.
    """

    def __init__(
        self, name: str, units: int, initializer: Callable[..., np.ndarray], weight_names: Sequence[str] = ("w", "b")
    ) -> None:
        super().__init__(name)
        self._units, self._initializer, self._weight_names = int(units), initializer, tuple(weight_names)

    def build(self, input_shape: Sequence[int]) -> None:
        self.kernel = self.add_weight((input_shape[-1], self._units), self._initializer, name=self._weight_names[0])
        self.bias = self.add_weight((self._units,), "zeros", name=self._weight_names[1])

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        return product(tf.matmul, inputs, self.kernel.value) + self.bias.value


class Convolution(NamedLayer):
    """A square convolution without padding or activation."""

    def __init__(self, name: str, filters: int, size: int, stride: int) -> None:
        super().__init__(name)
        self._filters, self._size, self._stride = filters, size, stride

    def build(self, input_shape: Sequence[int]) -> None:
        shape = (self._size, self._size, input_shape[-1], self._filters)
        self.kernel = self.add_weight(shape, ortho_init(RELU_GAIN), name="w")
        self.bias = self.add_weight((1, self._filters, 1, 1), "zeros", name="b")

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        output = product(lambda x, kernel: tf.nn.conv2d(x, kernel, self._stride, "VALID"), inputs, self.kernel.value)
        return tf.nn.bias_add(output, tf.reshape(self.bias.value, [-1]))


def _small_convolutions(side: int) -> list[tuple[str, int, int, int]]:
    """Three layers that halve a side while it is long, and else shorten it by one."""
    layers = []
    for name, filters in (("c1", 16), ("c2", 32), ("c3", 64)):
        size, stride = (3, 2) if side > _LONG_SIDE else (min(side, 2), 1)
        layers.append((name, filters, size, stride))
        side = (side - size) // stride + 1
    return layers


class NatureCnn(NamedLayer):
    """The network of Mnih et al. (2015), from images to 512 features. Images too small for it get a smaller one."""

    def __init__(self) -> None:
        super().__init__("nature_cnn")

    def build(self, input_shape: Sequence[int]) -> None:
        if not isinstance(input_shape, tuple) or not 3 <= len(input_shape) <= 5 or isinstance(input_shape[0], tuple):
            raise ValueError(
                f"The default CNN takes images, but the observations have shape {input_shape} with their batch. Use "
                "MlpPolicy for vectors, MultiInputPolicy for a Dict or a Tuple, or your own features_extractor."
            )
        side = min(sides(input_shape[1:]))
        settings = NATURE_CONVOLUTIONS if side >= NATURE_SIDE else _small_convolutions(side)
        self.convolutions = [Convolution(*each) for each in settings]
        self.dense = Linear("fc1", NATURE_FEATURES if side >= NATURE_SIDE else _SMALL_FEATURES, ortho_init(RELU_GAIN))

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        inputs = channels_last(inputs)
        for convolution in self.convolutions:
            inputs = tf.nn.relu(convolution(inputs))
        return tf.nn.relu(self.dense(flatten(inputs)))

    def named_variables(self) -> dict[str, Any]:
        return {name: x for layer in (*self.convolutions, self.dense) for name, x in layer.named_variables().items()}


class FreeWeight(NamedLayer):
    """A weight that depends on no input."""

    def __init__(self, name: str, weight_name: str, shape: Sequence[int], initializer: Any = "zeros") -> None:
        super().__init__(name)
        self.weight = self.add_weight(tuple(shape), initializer, name=weight_name)

    def read(self) -> tf.Tensor:
        """The weight's value."""
        return tf.convert_to_tensor(self.weight.value)


def flatten(inputs: tf.Tensor) -> tf.Tensor:
    """Join all axes but the batch's."""
    return inputs if inputs.shape.rank == 2 else tf.reshape(inputs, [-1, math.prod(inputs.shape.as_list()[1:])])
