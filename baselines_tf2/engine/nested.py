"""Graphs whose arguments and results are nests of tensors, of any type."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, Optional

import numpy as np

from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.dispatch import TracedFunction, to_tensor


class NestedFunction:
    """Traces ``function`` at the first call. Later calls must pass the same structure, shapes and types."""

    def __init__(self, function: Callable[..., Any], jit_compile: bool) -> None:
        self._function, self._jit_compile = function, jit_compile
        self._traced: Optional[TracedFunction] = None
        self._results: Any = None

    def __call__(self, *arguments: Any) -> Any:
        tensors = [x if isinstance(x, tf.Tensor) else to_tensor(np.array(x)) for x in tf.nest.flatten(arguments)]
        if self._traced is None:

            def flat_function(*symbols: tf.Tensor) -> list[tf.Tensor]:
                self._results = self._function(*tf.nest.pack_sequence_as(arguments, symbols))
                return tf.nest.flatten(self._results)

            specs = [tf.TensorSpec(x.shape, x.dtype) for x in tensors]
            self._traced = TracedFunction(flat_function, specs, self._jit_compile)
        return tf.nest.pack_sequence_as(self._results, self._traced(tensors))


def outline(nest: Any, leaves: list[Any]) -> Hashable:
    """The keys, shapes and types of a nest of arrays and numbers, which is quick enough to take at every call.

    :param leaves: receives the arrays and numbers, in the nest's own order.
    """
    parts = []
    for key, x in nest.items() if type(nest) is dict or isinstance(nest, Mapping) else enumerate(nest):
        kind = type(x)
        if kind is float or kind is int:
            parts.append(key)
        elif kind is not np.ndarray and isinstance(x, (dict, tuple, list, Mapping)):
            parts.append((key, kind, outline(x, leaves)))
            continue
        else:
            x = x if isinstance(x, np.ndarray) else np.float32(x)
            parts.append((key, x.shape, x.dtype) if x.shape or x.dtype.kind != "f" else key)
        leaves.append(x)
    return tuple(parts)


def rebuilt(nest: Any, leaves: Iterator[Any]) -> Any:
    """A nest like this one, with other leaves in the order of :func:`outline`."""
    if isinstance(nest, Mapping):
        return {key: rebuilt(x, leaves) for key, x in nest.items()}
    if isinstance(nest, (tuple, list)):
        return getattr(nest, "_make", type(nest))([rebuilt(x, leaves) for x in nest])
    return next(leaves)


def to_numpy(nest: Any) -> Any:
    """A nest of eager tensors as one of arrays."""
    return tf.nest.map_structure(lambda tensor: tensor.numpy(), nest)


def choose(mask: tf.Tensor, chosen: Any, others: Any) -> Any:
    """A nest with the rows of ``chosen`` where the ``[envs]`` mask is set, and those of ``others`` elsewhere."""

    def select(yes: tf.Tensor, no: tf.Tensor) -> tf.Tensor:
        return tf.where(tf.reshape(mask, [-1] + [1] * (yes.shape.rank - 1)), yes, no)

    return tf.nest.map_structure(select, chosen, others)
