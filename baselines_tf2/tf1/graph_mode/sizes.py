"""Lets the user's code write ``shape[1].value``, as in TF1. TensorFlow's own switch for this would break Keras 3."""

import functools
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

from baselines_tf2.engine.backend import tf

_LIBRARIES = ("baselines_tf2", "keras", "tensorflow", "tensorflow_probability", "tf_keras")


class _Size(int):
    """A dimension that is a number, as in TensorFlow 2, and has a ``value``, as in TF1."""

    value = property(int)


_Size.__name__ = "int64"  # Keras 3.12 takes a size only if its type has the name of an integer dtype


def _is_library(reader: FrameType) -> bool:
    return str(reader.f_globals.get("__name__")).partition(".")[0] in _LIBRARIES


def _with_value(size: Any, reader: FrameType) -> Any:
    """Nothing but None passes for None, so an unknown size stays None unless the code that asks reads a ``value``."""
    if size is None and "value" in reader.f_code.co_names:
        return tf.compat.v1.Dimension(None)
    return _Size(size) if isinstance(size, int) else size


def _each_with_value(sizes: Iterator[Any]) -> Iterator[Any]:
    for size in sizes:
        reader = sys._getframe(1)
        yield size if _is_library(reader) else _with_value(size, reader)


@functools.cache
def give_sizes_a_value() -> None:
    """From now on. TensorFlow, Keras and this package go on getting plain numbers."""
    real_item, real_iter = tf.TensorShape.__getitem__, tf.TensorShape.__iter__

    def get_item(shape: tf.TensorShape, key: Any) -> Any:
        size, reader = real_item(shape, key), sys._getframe(1)
        return size if _is_library(reader) else _with_value(size, reader)

    def iterate(shape: tf.TensorShape) -> Iterator[Any]:
        return real_iter(shape) if _is_library(sys._getframe(1)) else _each_with_value(real_iter(shape))

    tf.TensorShape.__getitem__, tf.TensorShape.__iter__ = get_item, iterate
