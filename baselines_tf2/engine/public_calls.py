"""The functions of :mod:`.internals`, by TensorFlow's exported calls alone. They give the same results more slowly."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from baselines_tf2.engine.backend import tf

eager_mode = tf.__internal__.eager_context.eager_mode  # exported for Keras, and the only way out of a TF1 graph
without_tracebacks = contextlib.nullcontext


def to_tensor(array: np.ndarray) -> tf.Tensor:
    """An eager tensor of the array, even while a graph is being built."""
    with eager_mode():
        return tf.convert_to_tensor(array)


def values_of(tensor: tf.Tensor) -> np.ndarray:
    """A copy of an eager tensor's values."""
    return np.asarray(tensor.numpy())


def unfused(*tensors: tf.Tensor) -> Sequence[tf.Tensor]:
    """The same tensors, which XLA may fuse as it likes."""
    return tensors


def caller(concrete: Any, uses_xla: bool, optimized: bool) -> Callable[[list[tf.Tensor]], list[tf.Tensor]]:
    """A function that calls the concrete function, even while a graph is being built."""

    def call(arguments: list[tf.Tensor]) -> list[tf.Tensor]:
        with eager_mode():
            return concrete(*arguments)

    return call


def results_must_repeat() -> bool:
    """No public call tells whether the user has asked for that, so assume it."""
    return True


def quicker_gradient(gradient: Any) -> Any:
    """The same gradient, since no public call chooses a kernel."""
    return gradient


def prepare() -> None:
    """There is nothing to prepare."""


def called_functions(graph: tf.Graph) -> list[str]:
    """The names of the functions that a graph calls."""
    return [function.signature.name for function in graph.as_graph_def().library.function]


def xla_functions() -> list[str]:
    """No public call lists them."""
    return []


def free_xla_code() -> None:
    """No public call frees it."""
