"""The type in which an update multiplies. Weights, gradients, optimizers and acting always have float32."""

import contextlib
import contextvars
from collections.abc import Callable, Iterator

from baselines_tf2.engine.backend import tf

# A narrower layer is taken for a head. It saves no time, and a value needs more than bfloat16's three digits.
_NARROWEST = 32

_dtype = contextvars.ContextVar("compute_dtype", default="float32")


@contextlib.contextmanager
def computing_in(dtype: str) -> Iterator[None]:
    """Within the block, :func:`product` is traced in this type."""
    token = _dtype.set(dtype)
    try:
        yield
    finally:
        _dtype.reset(token)


def product(multiply: Callable[[tf.Tensor, tf.Tensor], tf.Tensor], inputs: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    """A layer's matrix product or convolution, from float32 to float32."""
    dtype = _dtype.get()
    if dtype == "float32" or kernel.shape[-1] < _NARROWEST:
        return multiply(inputs, kernel)
    return tf.cast(multiply(tf.cast(inputs, dtype), tf.cast(kernel, dtype)), tf.float32)
