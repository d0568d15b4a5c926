"""Pure functions of named arrays, compiled once for each set of shapes and run in one call."""

import collections
import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, Optional

import numpy as np

from baselines_tf2.engine import forks, tapes, xla
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.dispatch import TracedFunction, to_tensor, values_of, writable_tensor
from baselines_tf2.engine.nested import outline, rebuilt

Tensors = dict[str, tf.Tensor]
Arrays = dict[str, np.ndarray]

# Each argument costs as much as copying about this many numbers, so smaller arrays share one.
_LARGEST_PACKED = 100_000
# With their optimizers' slots, the default 64x64 networks have fewer numbers than this, and 256x256 ones have more.
_WIDE_STATE = 200_000
# The latest plans of one function, and those of the whole process that outlast their models, at about 10 MB each.
_PLANS_KEPT, _SHARED_PLANS_KEPT = 16, 8
_UNCOMPILABLE = "Detected unsupported operations when trying to compile"
_HOST_OPS = {"EagerPyFunc", "PyFunc", "PyFuncStateless", "Print", "PrintV2"}
# XLA needs a bound on a loop's length to take its gradient, and equal shapes from both branches of a condition.
_CONTROL_OPS = {"If", "StatelessIf", "StatelessWhile", "While"}


class CompiledFunction:
    """Runs ``function(state, inputs, **static) -> (state, outputs)``, where all four are dicts.

    *State* (weights, optimizer slots) stays on the device between calls as a few flat tensors. It is passed in
    and out, not kept in variables: each variable would cost 10 µs a call, and the caller can now drop a bad result.
    *Inputs* are NumPy arrays, Python numbers and nests of them. Floats, booleans and Python numbers arrive as float32,
    so a changed rate never compiles anew; integer arrays keep their type. *Outputs* come back as NumPy arrays of their
    own type, by way of float32. *Static* arguments are hashable Python values that shape the graph. Any number of
    threads may call one function.

    :param jit_compile: whether XLA compiles the whole function. One that calls into Python runs without, and so does
        one that fills a long ``TensorArray``.
    :param design: if given, determines the graph together with the arguments' shapes. Functions of one design then
        share their graphs, so that the second model of a hyperparameter search compiles nothing.
    """

    def __init__(
        self, function: Callable[..., tuple[Tensors, Tensors]], jit_compile: bool, design: Optional[Hashable] = None
    ) -> None:
        self._function, self._jit_compile, self._design = function, jit_compile, design
        self._plans: collections.OrderedDict[Hashable, _Plan] = collections.OrderedDict()

    def __call__(
        self, state: Mapping[str, tf.Tensor], inputs: Mapping[str, Any], **static: Hashable
    ) -> tuple[Tensors, Arrays]:
        leaves: list[Any] = []
        key = (*state, outline(inputs, leaves), *static.items())
        plan = self._plans.get(key) or self._make_plan(key, state, inputs, static)
        try:
            return plan.run(state.values(), leaves)
        except tf.errors.InvalidArgumentError as error:
            if not (self._jit_compile and self._design is None and _UNCOMPILABLE in error.message):
                raise
        self._jit_compile = False  # a user's layer or loss has an operation that XLA lacks
        self._plans.clear()
        return self(state, inputs, **static)

    def _make_plan(
        self, key: Hashable, state: Mapping[str, tf.Tensor], inputs: Mapping[str, Any], static: Mapping[str, Hashable]
    ) -> "_Plan":
        forks.refuse_if_stranded()
        shared_key = self._design, self._jit_compile and xla.usable(), key
        plan = _shared_plans.get(shared_key) or _Plan(self._function, state, inputs, static, self._jit_compile)
        if self._jit_compile and self._design is None and _is_better_without_xla(plan.traced.graph):
            plan = _Plan(self._function, state, inputs, static, jit_compile=False)
        _keep(self._plans, key, plan, _PLANS_KEPT)
        if self._design is not None:
            _keep(_shared_plans, shared_key, plan, _SHARED_PLANS_KEPT)
        return plan


_shared_plans: collections.OrderedDict[Hashable, Any] = collections.OrderedDict()
_keeping = forks.safe_lock()


def _keep(plans: collections.OrderedDict, key: Hashable, plan: "_Plan", limit: int) -> None:
    with _keeping:
        plans[key] = plan
        plans.move_to_end(key)
        if len(plans) > limit:
            plans.popitem(last=False)


def _arrives_as(array: np.ndarray) -> np.dtype:
    return np.dtype(np.float32) if array.dtype.kind in "fb" else array.dtype


class _Buffer:
    """The memory of a packed argument, with a view for each input. One call at a time uses it.

    :param layout: each input's position, shape and type.
    """

    def __init__(self, layout: Sequence[tuple[int, tuple[int, ...], np.dtype]]) -> None:
        sizes = [math.prod(shape) for _, shape, _ in layout]
        self.array, self.tensor = writable_tensor(sum(sizes))
        pieces = np.split(self.array, np.cumsum(sizes)[:-1]) if layout else []
        self.views = [(i, x.view(dtype).reshape(shape)) for (i, shape, dtype), x in zip(layout, pieces, strict=True)]


class _Plan:
    """One graph, with the layout of its packed argument and its packed result."""

    def __init__(
        self,
        function: Callable[..., tuple[Tensors, Tensors]],
        state: Mapping[str, tf.Tensor],
        inputs: Mapping[str, Any],
        static: Mapping[str, Hashable],
        jit_compile: bool,
    ) -> None:
        given: list[Any] = []
        outline(inputs, given)
        arrays = [x if isinstance(x, np.ndarray) else np.float32(x) for x in given]
        structure = rebuilt(inputs, itertools.repeat(None))
        packed = [i for i, x in enumerate(arrays) if _arrives_as(x).itemsize == 4 and x.size <= _LARGEST_PACKED]
        sizes = [arrays[i].size for i in packed]
        self._packed = [(i, arrays[i].shape, _arrives_as(arrays[i])) for i in packed]
        self._spare_buffers: list[_Buffer] = []
        self._separate = [(i, _arrives_as(x)) for i, x in enumerate(arrays) if i not in packed]
        self._state_names: list[str] = []
        self._outputs: list[tuple[str, Any]] = []
        self._converted: list[tuple[str, tuple[int, ...], np.dtype]] = []

        def flat_function(buffer: tf.Tensor, *tensors: tf.Tensor) -> list[tf.Tensor]:
            leaves = {i: x for (i, _), x in zip(self._separate, tensors[len(state) :], strict=True)}
            for (i, shape, dtype), piece in zip(self._packed, tf.split(buffer, sizes) if packed else [], strict=True):
                leaves[i] = tf.reshape(piece if dtype == np.float32 else tf.bitcast(piece, dtype), shape)
            unpacked = rebuilt(structure, (leaves[i] for i in sorted(leaves)))
            new_state, outputs = function(dict(zip(state, tensors, strict=False)), unpacked, **static)
            self._state_names = list(new_state)
            return [self._pack(outputs), *new_state.values()]

        specs = [
            tf.TensorSpec([sum(sizes)]),
            *[tf.TensorSpec(x.shape, x.dtype) for x in state.values()],
            *[tf.TensorSpec(arrays[i].shape, dtype) for i, dtype in self._separate],
        ]
        is_wide = sum(math.prod(x.shape) for x in state.values()) > _WIDE_STATE
        self.traced = TracedFunction(flat_function, specs, jit_compile, is_wide)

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

    def run(self, state: Iterable[tf.Tensor], arrays: list[Any]) -> tuple[Tensors, Arrays]:
        try:
            buffer = self._spare_buffers.pop()
        except IndexError:
            buffer = _Buffer(self._packed)
        for index, view in buffer.views:
            view[...] = arrays[index]
        in_place = buffer.tensor is not None and self.traced.uses_xla  # otherwise a result may be a view of it
        arguments = [buffer.tensor if in_place else to_tensor(buffer.array.copy()), *state]
        for index, dtype in self._separate:
            arguments.append(to_tensor(np.asarray(arrays[index], dtype)))
        packed, *new_state = self.traced(arguments)
        flat = values_of(packed).copy()
        self._spare_buffers.append(buffer)
        outputs = {name: flat[at] for name, at in self._outputs}
        for name, shape, dtype in self._converted:
            outputs[name] = outputs[name].reshape(shape).astype(dtype, copy=False)
        return dict(zip(self._state_names, new_state, strict=True)), outputs


def _bodies(graph: tf.Graph) -> list[Sequence[Any]]:
    """The nodes of a graph, and those of each function that it calls."""
    definition = graph.as_graph_def()
    return [definition.node, *(function.node_def for function in definition.library.function)]


def _is_better_without_xla(update: tf.Graph) -> bool:
    return any(tapes.has_long_array(nodes) or any(x.op in _HOST_OPS for x in nodes) for nodes in _bodies(update))


def suits_xla(graph: tf.Graph) -> bool:
    """False if a network's graph calls into Python, has control flow, or convolves on a CPU, where XLA is slower."""
    types = {node.op for nodes in _bodies(graph) for node in nodes}
    convolves = any(name.startswith(("Conv2D", "Conv3D", "DepthwiseConv")) for name in types)
    return not types & (_HOST_OPS | _CONTROL_OPS) and not (convolves and not tf.config.get_visible_devices("GPU"))


def fused(function: Callable[..., Any]) -> Callable[..., Any]:
    """Have XLA compile one part of a graph that, as a whole, runs faster without it or cannot be compiled."""
    return xla.function(function) if xla.usable() else function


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


def repeat_recording(
    count: int,
    step: Callable[[tf.Tensor, Tensors], tuple[Tensors, Tensors]],
    state: Tensors,
    until: Optional[str] = None,
) -> tuple[Tensors, Tensors]:
    """Apply ``changed, record = step(index, state)`` ``count`` times, tracing ``step`` once.

    :param until: the name of a boolean in the state. The step that makes it true is the last.
    :return: the last values of the part of the state that changes, and the records' floats: each scalar as its mean,
        and any other as ``[count, ...]``.
    """
    if count == 1:
        changed, record = step(tf.constant(0), state)
        return changed, {name: x if x.shape.rank == 0 else x[None] for name, x in record.items()}
    # What a loop carries must be known before its body is traced, so the step becomes a function first.
    traced = tf.function(step, autograph=False).get_concrete_function(tf.constant(0), state)
    changing, recorded = traced.structured_outputs
    scalars = [name for name, x in recorded.items() if x.shape.rank == 0]

    def advance(index: tf.Tensor, carried: tuple[Tensors, tf.Tensor, Tensors]) -> tuple[Tensors, tf.Tensor, Tensors]:
        changed, record = traced(index, state | carried[0])
        rows = {name: tapes.written(tape, index, record[name]) for name, tape in carried[2].items()}
        return changed, carried[1] + tf.stack([record[name] for name in scalars]), rows

    empty = {name: tapes.blank(count, x) for name, x in recorded.items() if name not in scalars}
    start = {x: state[x] for x in changing}, tf.zeros(len(scalars)), empty
    if until is None:
        made, (changed, totals, rows) = max(count, 1), repeat(count, advance, start)
    else:
        made, (changed, totals, rows) = tf.while_loop(
            lambda index, carried: (index < count) & ~carried[0][until],
            lambda index, carried: (index + 1, advance(index, carried)),
            (tf.constant(0), start),
            parallel_iterations=1,
        )
        made = tf.cast(made, tf.float32)
    means = dict(zip(scalars, tf.unstack(totals / made), strict=True))
    return changed, {name: means[name] if name in means else tapes.stacked(rows[name]) for name in recorded}
