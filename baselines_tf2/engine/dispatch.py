"""Trace a function once and call it without ``tf.function``'s argument handling.

That handling costs about 200 µs a call, more than a small update's arithmetic. :mod:`.internals` goes round it.
"""

import contextlib
import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Optional

import numpy as np

from baselines_tf2.engine import forks, interrupts, xla
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.public_calls import eager_mode
from baselines_tf2.engine.versions import calls

# TensorFlow adopts the memory of an array that starts at a multiple of this many bytes.
_ALIGNMENT = 64

to_tensor: Callable[[np.ndarray], tf.Tensor] = calls.to_tensor
values_of: Callable[[tf.Tensor], np.ndarray] = calls.values_of
unfused: Callable[..., Sequence[tf.Tensor]] = calls.unfused


@contextlib.contextmanager
def eagerly() -> Iterator[None]:
    """Leave whatever graph the caller is in, such as that of an old script's ``with tf.Session():``.

    Ctrl-C waits for the block's end, because TensorFlow's tracing and eager operations can lose it or crash on it.
    """
    with interrupts.held_back(), tf.init_scope(), eager_mode():
        yield


def build(function: Callable[[], Any]) -> Any:
    """Call a function that makes networks, :func:`eagerly`. After a fork this works, or raises, but never hangs."""

    def call() -> Any:
        with eagerly():
            return function()

    return forks.unless_stuck(call) if forks.stranded else call()


def view_of(tensor: tf.Tensor) -> np.ndarray:
    """An eager tensor's values, read-only, without the copy that ``numpy()`` makes."""
    view = values_of(tensor)
    view.setflags(write=False)
    return view


def writable_tensor(size: int) -> tuple[np.ndarray, Optional[tf.Tensor]]:
    """Float32 zeros, and a tensor that shows whatever is written to them. That saves making one for each call.

    There is no such tensor if a GPU would keep a copy of it.
    """
    padded = np.zeros(size + _ALIGNMENT // 4, np.float32)
    start = -padded.ctypes.data % _ALIGNMENT // 4
    array = padded[start : start + size]
    tensor = None if tf.config.get_visible_devices("GPU") else to_tensor(array)
    return array, tensor if tensor is not None and np.shares_memory(values_of(tensor), array) else None


class TracedFunction:
    """A function from a flat list of tensors to a flat list of tensors, as a graph.

    :param jit_compile: whether XLA compiles the graph, on its first call.
    :param is_wide: whether its operations are large enough to be worth handing to other threads.
    """

    def __init__(
        self,
        function: Callable[..., Sequence[tf.Tensor]],
        specs: Sequence[tf.TensorSpec],
        jit_compile: bool = False,
        is_wide: bool = False,
    ) -> None:
        def listed(*args: tf.Tensor) -> list[tf.Tensor]:
            return list(function(*args))

        self.uses_xla, self._is_wide = jit_compile and xla.usable(), is_wide
        with eagerly():
            traced = xla.function(listed) if self.uses_xla else tf.function(listed, jit_compile=False, autograph=False)
            self._concrete = traced.get_concrete_function(*specs)
        self.graph: tf.Graph = self._concrete.graph
        self._run: Optional[Callable[[list[tf.Tensor]], list[tf.Tensor]]] = None

    def __call__(self, arguments: list[tf.Tensor]) -> list[tf.Tensor]:
        """Run the graph on eager tensors that fit the specs; nothing checks that they do."""
        if self._run is not None and not forks.stranded:
            with xla.programs:
                return self._run(arguments)
        forks.refuse_if_stranded()
        with eagerly():
            if xla.compiles_part_of(self.graph):
                xla.programs.add(self)
            run = calls.caller(self._concrete, self.uses_xla, optimized=xla.compiles())
        with xla.programs.with_flags(self._is_wide), xla.programs:
            outputs = run(arguments)
        self._run = run
        return outputs


def _look_for_earlier_fork() -> None:
    """A fork before this library's import has gone unseen, so try whether a graph runs."""
    try:
        forks.unless_stuck(lambda: tf.function(lambda x: [tf.cumsum(x), tf.reverse(x, [0])])(tf.zeros(2)))
    except forks.ForkError:
        forks.stranded = True


if multiprocessing.parent_process() is not None and forks.tensorflow_has_started() and not forks.stranded:
    _look_for_earlier_fork()
