"""Pure functions of named arrays, compiled once for each set of shapes and run in one call."""

import functools
import math
import threading
from collections.abc import Callable, Hashable, Mapping
from typing import Any, Optional

import numpy as np

from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.dispatch import TracedFunction, compiles, to_tensor, writable_tensor

Tensors = dict[str, tf.Tensor]
Arrays = dict[str, np.ndarray]

# Each argument costs as much as copying about this many numbers, so smaller arrays share one.
_LARGEST_PACKED = 100_000
_PLANS_KEPT = 16
_HOST_OPS = {"EagerPyFunc", "PyFunc", "PyFuncStateless", "Print", "PrintV2"}
# XLA needs a bound on a loop's length to take its gradient, and equal shapes from both branches of a condition.
_CONTROL_OPS = {"If", "StatelessIf", "StatelessWhile", "While"}


class CompiledFunction:
    """Runs ``function(state, inputs, **static) -> (state, outputs)``, where all four are dicts of tensors.

    *State* (weights, optimizer slots) stays on the device between calls as a few flat tensors. It is passed in
    and out, not kept in variables: each variable would cost 10 µs a call, and the caller can now drop a bad result.
    *Inputs* are NumPy arrays and Python numbers. Floats, booleans and Python numbers arrive as float32, so a changed
    rate never compiles anew; integer arrays keep their type. *Outputs* come back as NumPy arrays of their own type,
    by way of float32. *Static* arguments are hashable Python values that shape the graph.

    :param jit_compile: whether XLA compiles the whole function.
    :param design: if given, determines the graph together with the arguments' shapes. Functions of one design then
        share their graphs, so that the second model of a hyperparameter search compiles nothing.
    """

    def __init__(
        self, function: Callable[..., tuple[Tensors, Tensors]], jit_compile: bool, design: Optional[Hashable] = None
    ) -> None:
        self._function = function
        self._jit_compile = jit_compile
        # A plan has one buffer for its arguments, so threads do not share it.
        self._plans = {} if design is None else _shared_plans(design, jit_compile, threading.get_ident())

    def __call__(
        self, state: Mapping[str, tf.Tensor], inputs: Mapping[str, Any], **static: Hashable
    ) -> tuple[Tensors, Arrays]:
        arrays = [x if isinstance(x, np.ndarray) else np.float32(x) for x in inputs.values()]
        key = (*state, *inputs, *[(x.shape, x.dtype) for x in arrays], *static.items())
        plan = self._plans.get(key)
        if plan is None:
            if len(self._plans) == _PLANS_KEPT:
                del self._plans[next(iter(self._plans))]
            named = dict(zip(inputs, arrays, strict=True))
            plan = self._plans[key] = _Plan(self._function, state, named, static, self._jit_compile)
        return plan.run(list(state.values()), arrays)


@functools.lru_cache(maxsize=_PLANS_KEPT)
def _shared_plans(*_key: Hashable) -> dict[Hashable, Any]:
    return {}


def _arrives_as(array: np.ndarray) -> np.dtype:
    return np.dtype(np.float32) if array.dtype.kind in "fb" else array.dtype


class _Plan:
    """One graph, with the layout of its packed argument and its packed result."""

    def __init__(
        self,
        function: Callable[..., tuple[Tensors, Tensors]],
        state: Mapping[str, tf.Tensor],
        inputs: Arrays,
        static: Mapping[str, Hashable],
        jit_compile: bool,
    ) -> None:
        names, arrays = list(inputs), list(inputs.values())
        packed = [i for i, x in enumerate(arrays) if _arrives_as(x).itemsize == 4 and x.size <= _LARGEST_PACKED]
        sizes = [arrays[i].size for i in packed]
        self._buffer, shared = writable_tensor(sum(sizes))
        pieces = np.split(self._buffer, np.cumsum(sizes)[:-1]) if packed else []
        self._packed = [
            (i, piece.view(_arrives_as(arrays[i])).reshape(arrays[i].shape))
            for i, piece in zip(packed, pieces, strict=True)
        ]
        self._separate = [(i, _arrives_as(x)) for i, x in enumerate(arrays) if i not in packed]
        self._state_names: list[str] = []
        self._outputs: list[tuple[str, Any]] = []
        self._converted: list[tuple[str, tuple[int, ...], np.dtype]] = []

        def flat_function(buffer: tf.Tensor, *tensors: tf.Tensor) -> list[tf.Tensor]:
            unpacked = {names[i]: x for (i, _), x in zip(self._separate, tensors[len(state) :], strict=True)}
            for (i, view), piece in zip(self._packed, tf.split(buffer, sizes) if packed else [], strict=True):
                piece = piece if view.dtype == np.float32 else tf.bitcast(piece, view.dtype)
                unpacked[names[i]] = tf.reshape(piece, view.shape)
            new_state, outputs = function(dict(zip(state, tensors, strict=False)), unpacked, **static)
            self._state_names = list(new_state)
            return [self._pack(outputs), *new_state.values()]

        specs = [
            tf.TensorSpec(self._buffer.shape),
            *[tf.TensorSpec(x.shape, x.dtype) for x in state.values()],
            *[tf.TensorSpec(arrays[i].shape, dtype) for i, dtype in self._separate],
        ]
        self._traced = TracedFunction(flat_function, specs, jit_compile)
        self._shared = shared if self._traced.uses_xla else None  # without XLA, a result may be a view of an argument

    def _pack(self, outputs: Tensors) -> tf.Tensor:
        start, pieces = 0, [tf.zeros(0)]
        for name, output in outputs.items():
            shape = tuple(output.shape)
            stop = start + math.prod(shape)
            self._outputs.append((name, slice(start, stop) if shape else (start, ...)))
            if len(shape) > 1 or output.dtype != tf.float32:
                self._converted.append((name, shape, output.dtype.as_numpy_dtype))
            pieces.append(tf.reshape(tf.cast(output, tf.float32), [-1]))
            start = stop
        return tf.concat(pieces, axis=0)

    def run(self, state: list[tf.Tensor], arrays: list[np.ndarray]) -> tuple[Tensors, Arrays]:
        for index, view in self._packed:
            view[...] = arrays[index]
        separate = [to_tensor(np.asarray(arrays[index], dtype)) for index, dtype in self._separate]
        buffer = to_tensor(self._buffer.copy()) if self._shared is None else self._shared
        packed, *new_state = self._traced([buffer, *state, *separate])
        flat = packed.numpy()
        outputs = {name: flat[at] for name, at in self._outputs}
        for name, shape, dtype in self._converted:
            outputs[name] = outputs[name].reshape(shape).astype(dtype, copy=False)
        return dict(zip(self._state_names, new_state, strict=True)), outputs


def suits_xla(graph: tf.Graph) -> bool:
    """False if a network's graph calls into Python, has control flow, or convolves on a CPU, where XLA is slower."""
    definition = graph.as_graph_def()
    types = {
        node.op for nodes in (definition.node, *(f.node_def for f in definition.library.function)) for node in nodes
    }
    convolves = any(name.startswith(("Conv2D", "Conv3D", "DepthwiseConv")) for name in types)
    return not types & (_HOST_OPS | _CONTROL_OPS) and not (convolves and not tf.config.get_visible_devices("GPU"))


def fused(function: Callable[..., Any]) -> Callable[..., Any]:
    """Have XLA compile one part of a graph that, as a whole, runs faster without it or cannot be compiled."""
    return tf.function(function, jit_compile=True, autograph=False) if compiles() else function


def repeat(count: int, step: Callable[[tf.Tensor, Any], Any], carried: Any) -> Any:
    """Apply ``carried = step(index, carried)`` ``count`` times, tracing ``step`` once."""
    if count <= 1:
        return step(tf.constant(0), carried) if count else carried
    return tf.while_loop(
        lambda index, _: index < count,
        lambda index, value: (index + 1, step(index, value)),
        (tf.constant(0), carried),
        parallel_iterations=1,
    )[1]
