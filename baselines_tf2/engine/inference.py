"""Evaluate a network on NumPy arrays in the quickest way that it allows."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Optional

import numpy as np

from baselines_tf2.engine import blas
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import suits_xla
from baselines_tf2.engine.dispatch import TracedFunction, to_tensor, view_of
from baselines_tf2.engine.lowering import Run, lower, needed_for
from baselines_tf2.engine.state import NonFiniteError
from baselines_tf2.engine.weights import Weights

# Up to this many numbers, Python is quicker than a call of NumPy.
_FEW = 24


class Inference:
    """Runs ``function(named_weights, *inputs) -> outputs`` with the current weights, for a batch of any size.

    A graph of simple operations runs in NumPy, any other in TensorFlow. Any number of threads may call it, also while
    another replaces the weights. NaN among the weights or the outputs raises :class:`NonFiniteError`, and so does NaN
    among the numbers that an output was chosen by.

    :param specs: the inputs' shapes and types. Calls must pass arrays of exactly these types.
    """

    def __init__(
        self, function: Callable[..., Sequence[tf.Tensor]], weights: Weights, specs: Sequence[tf.TensorSpec]
    ) -> None:
        names = list(weights.shapes)
        self._n_outputs = 0
        self._axes: list[Optional[int]] = []

        def flat_function(*tensors: tf.Tensor) -> Sequence[tf.Tensor]:
            outputs = function(dict(zip(names, tensors, strict=False)), *tensors[len(names) :])
            outputs = [tf.convert_to_tensor(x) for x in outputs]
            watched = _watched(outputs)
            self._n_outputs, self._axes = len(outputs), [axis for _, axis in watched]
            return [*outputs, *(tensor for tensor, _ in watched)]

        traced = TracedFunction(flat_function, [*map(tf.TensorSpec, weights.shapes.values()), *specs])
        self._program = lower(traced.graph, len(names), len(specs))
        self._traced: Any = traced if self._program is None else None
        self._expects_nan = any(op.type in ("IsNan", "IsFinite") for op in traced.graph.get_operations())
        #: Whether updates of this network should be compiled with XLA.
        self.suits_xla = self._program is not None or suits_xla(traced.graph)
        self._weights = weights
        used = names if self._program is None else [names[slot] for slot in self._program.used_weights]
        self._places = [(weights.slices[name], weights.shapes[name]) for name in used]
        self._widest = 0 if self._program is None else max((at.stop - at.start for at, _ in self._places), default=0)
        self._bound: tuple[Optional[tf.Tensor], Any] = None, None

    @property
    def in_numpy(self) -> bool:
        """Whether calls stay out of TensorFlow."""
        return self._program is not None

    def __call__(self, *inputs: np.ndarray) -> Sequence[np.ndarray]:
        current, (bound, run) = self._weights.tensor, self._bound
        if current is not bound:
            run = self._bind(current)
            self._bound = current, run
        threaded = self._widest * len(inputs[0]) in blas.MIDDLING
        results = blas.on_one_thread(run, *inputs) if threaded else run(*inputs)
        position = self._n_outputs
        for axis in self._axes:
            array = results[position]
            position += 1
            if not math.isfinite(quick_total(array)):
                _check(array, axis, inputs)
        return results[: self._n_outputs]

    def _bind(self, tensor: tf.Tensor) -> Run:
        flat = view_of(tensor)
        if tensor is not self._weights.checked and not math.isfinite(quick_total(flat)) and _has_nan(flat):
            names = [name for name, at in self._weights.slices.items() if _has_nan(flat[at])]
            raise NonFiniteError(
                f"The model's weights hold NaN, in {', '.join(names):.300}, so it cannot act. "
                "Load the weights of an earlier checkpoint."
            )
        arrays = [flat[at].reshape(shape) for at, shape in self._places]
        if self._program is not None:
            return self._program.bind(arrays)
        tensors, traced, expects_nan = [to_tensor(array) for array in arrays], self._traced, self._expects_nan

        def run(*inputs: np.ndarray) -> list[np.ndarray]:
            if not expects_nan:  # TensorFlow fuses a product with its ReLU, and that turns NaN into 0
                _check_inputs(inputs)
            return [output.numpy() for output in traced(tensors + [to_tensor(x) for x in inputs])]

        return run


def _watched(outputs: Sequence[tf.Tensor]) -> list[tuple[tf.Tensor, Optional[int]]]:
    """The float outputs, and the floats that the others were made from. With each, the axis of its argmax or None."""
    watched, discrete = {}, {tensor.name for tensor in outputs}
    for tensor in reversed(needed_for(tf.compat.v1.get_default_graph(), outputs)):
        op = tensor.op
        if op.type == "ArgMax" and op.inputs[0].dtype.is_floating:
            axis = tf.get_static_value(op.inputs[1])
            watched[op.inputs[0].name] = op.inputs[0], None if axis is None else int(axis)
        elif tensor.name not in discrete or op.type in ("Const", "Shape", "IsNan", "IsFinite"):
            continue
        elif tensor.dtype.is_floating and op.type not in ("Cast", "Identity"):
            watched.setdefault(tensor.name, (tensor, None))
        else:
            discrete.update(source.name for source in op.inputs)
    return list(watched.values())


def quick_total(array: np.ndarray) -> float:
    """A number that is finite only if all entries are. It may also overflow, so only then is an exact test needed."""
    return sum(array.ravel().tolist()) if array.size <= _FEW else np.vdot(array, array)


def _has_nan(array: np.ndarray) -> bool:
    return array.dtype.kind == "f" and math.isnan(np.maximum.reduce(array, None, initial=0))


def _check_inputs(inputs: Sequence[np.ndarray]) -> None:
    if any(map(_has_nan, inputs)):
        raise NonFiniteError("The observation or the state holds NaN. To find its source, wrap the env in VecCheckNan.")


def _check(array: np.ndarray, axis: Optional[int], inputs: Sequence[np.ndarray]) -> None:
    """Infinity is allowed, because a score of minus infinity masks a choice."""
    if _has_nan(array):
        _check_inputs(inputs)
        raise NonFiniteError(
            "The network's output is NaN, though its weights and inputs are not. Look for infinity or huge values in "
            "the observation, and for a division by zero or the like in custom layers."
        )
    if axis is not None and array.max(axis).min() == -np.inf:
        raise NonFiniteError("The network masks every action with minus infinity. Leave at least one to choose.")
