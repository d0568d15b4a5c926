"""Trace a function once and call it without ``tf.function``'s argument handling.

That handling costs about 200 µs a call, more than a small update's arithmetic. This is the one module that uses
TensorFlow's internals to go round it, and the reason why ``setup.py`` names one minor version of TensorFlow.
"""

import contextlib
import functools
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Optional

import numpy as np

from baselines_tf2.engine.backend import tf

# isort: split
from tensorflow.compiler.tf2xla.ops import gen_xla_ops
from tensorflow.python.eager import context, execute
from tensorflow.python.framework import ops

# TensorFlow adopts the memory of an array that starts at a multiple of this many bytes.
_ALIGNMENT = 64
_XLA_FLAGS = {
    # XLA's newer CPU code generator takes 130 MB more and longer to compile an update, which then runs no faster.
    "xla_backend_extra_options": "xla_cpu_disable_new_fusion_emitters",
    # The higher levels take up to twice as long to compile an update, which again runs no faster.
    "xla_backend_optimization_level": "1",
    # Handing a small update's operations to other threads costs more than they take.
    "xla_cpu_enable_concurrency_optimized_scheduler": "false",
}


@functools.cache
def compiles() -> bool:
    """False if the process runs its graphs as they are traced, which starts sooner and then goes slower."""
    setting = os.environ.get("BASELINES_TF2_COMPILE") or "1"
    if setting not in ("0", "1"):
        raise ValueError(f"BASELINES_TF2_COMPILE is {setting!r}. Set it to 0 or 1, or leave it unset.")
    return setting == "1"


def _call_attributes() -> tuple[str, ...]:
    """The options of a function's call, as TensorFlow's ``Context.call_function`` works them out each time."""
    options = context.context().function_call_options.as_attrs()
    if not compiles():
        config = tf.compat.v1.ConfigProto.FromString(options["config_proto"])
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        options["config_proto"] = config.SerializeToString()
    return tuple(part for option in options.items() for part in option)


@contextlib.contextmanager
def eagerly() -> Iterator[None]:
    """Leave whatever graph the caller is in, such as that of an old script's ``with tf.Session():``."""
    with tf.init_scope(), context.eager_mode():
        yield


@contextlib.contextmanager
def _xla_flags() -> Iterator[None]:
    """XLA reads its flags at its first use. They must not stay set: another XLA dies of a flag that it lacks."""
    own = os.environ.get("XLA_FLAGS", "")
    os.environ["XLA_FLAGS"] = " ".join([own, *(f"--{name}={x}" for name, x in _XLA_FLAGS.items() if name not in own)])
    try:
        yield
    finally:
        if own:
            os.environ["XLA_FLAGS"] = own
        else:
            os.environ.pop("XLA_FLAGS", None)


def to_tensor(array: np.ndarray) -> tf.Tensor:
    """An eager tensor of the array, even while a graph is being built. It may share the array's memory."""
    context.ensure_initialized()
    return ops.EagerTensor(array, context.context().device_name)


def view_of(tensor: tf.Tensor) -> np.ndarray:
    """An eager tensor's values, read-only, without the copy that ``numpy()`` makes."""
    view = tensor._numpy()
    view.setflags(write=False)
    return view


def unfused(*tensors: tf.Tensor) -> Sequence[tf.Tensor]:
    """The same tensors. XLA stores them, where it might have computed them entry by entry within their user's loop."""
    return gen_xla_ops.xla_optimization_barrier(tensors) if tf.__internal__.get_enclosing_xla_context() else tensors


def writable_tensor(size: int) -> tuple[np.ndarray, Optional[tf.Tensor]]:
    """Float32 zeros, and a tensor that shows whatever is written to them. That saves making one for each call.

    There is no such tensor if a GPU would keep a copy of it.
    """
    padded = np.zeros(size + _ALIGNMENT // 4, np.float32)
    start = -padded.ctypes.data % _ALIGNMENT // 4
    array = padded[start : start + size]
    tensor = None if tf.config.get_visible_devices("GPU") else to_tensor(array)
    return array, tensor if tensor is not None and np.shares_memory(tensor._numpy(), array) else None


class TracedFunction:
    """A function from a flat list of tensors to a flat list of tensors, as a graph.

    :param jit_compile: whether XLA compiles the graph, on its first call.
    """

    def __init__(
        self, function: Callable[..., Sequence[tf.Tensor]], specs: Sequence[tf.TensorSpec], jit_compile: bool = False
    ) -> None:
        self.uses_xla = jit_compile and compiles()
        with eagerly():
            traced = tf.function(lambda *args: list(function(*args)), jit_compile=self.uses_xla, autograph=False)
            self._concrete = traced.get_concrete_function(*specs)
        self.graph: tf.Graph = self._concrete.graph
        self._name = self._concrete.name.decode()
        self._captured = list(self._concrete.captured_inputs)
        self._n_outputs = len(self.graph.outputs)
        self._attributes: Optional[tuple[str, ...]] = None

    def __call__(self, arguments: list[tf.Tensor]) -> list[tf.Tensor]:
        """Run the graph on eager tensors that fit the specs; nothing checks that they do."""
        if self._attributes is None:
            # The options are for TensorFlow's own executor, and reading them takes a fifth of an empty call's time.
            self._attributes = () if self.uses_xla else _call_attributes()
            with _xla_flags():
                return self(arguments)
        inputs = arguments + self._captured
        return execute.execute(self._name, self._n_outputs, inputs, self._attributes, context.context())
