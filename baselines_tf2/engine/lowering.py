"""Turn a graph of simple operations into NumPy calls.

Entering TensorFlow costs over 100 µs, and a small policy's arithmetic about 10. Deriving the NumPy calls from the
traced graph leaves each network with one definition.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Optional

import numpy as np

from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.numpy_ops import Kernel, kernel_for

_PASS_THROUGH = ("Identity", "StopGradient", "EnsureShape")


class _Step(NamedTuple):
    kernel: Kernel
    gather: Callable[[list[Any]], Sequence[Any]]
    target: int


def _gatherer(slots: Sequence[int]) -> Callable[[list[Any]], Sequence[Any]]:
    """A function that picks these slots out of a list, as a sequence even if there is only one."""
    return operator.itemgetter(*slots) if len(slots) > 1 else operator.itemgetter(slice(slots[0], slots[0] + 1))


class NumpyProgram:
    """A list of NumPy calls over a list of values, whose first slots are the weights and then the inputs."""

    def __init__(
        self, values: list[Any], n_weights: int, on_weights: list[_Step], on_inputs: list[_Step], outputs: list[int]
    ) -> None:
        self._values = values
        self._n_weights = n_weights
        self._on_weights = on_weights
        self._on_inputs = on_inputs
        self._outputs = _gatherer(outputs)
        slots = list(range(len(values)))
        read = {*outputs, *(slot for step in (*on_weights, *on_inputs) for slot in step.gather(slots))}
        #: The positions of the weights that the outputs depend on.
        self.used_weights = [slot for slot in range(n_weights) if slot in read]

    def bind(self, weights: Sequence[np.ndarray]) -> None:
        """Set the ``used_weights``, and compute what depends on them alone."""
        for slot, array in zip(self.used_weights, weights, strict=True):
            self._values[slot] = array
        for kernel, gather, target in self._on_weights:
            self._values[target] = kernel(*gather(self._values))

    def __call__(self, inputs: Sequence[np.ndarray]) -> Sequence[np.ndarray]:
        values = self._values.copy()
        values[self._n_weights : self._n_weights + len(inputs)] = inputs
        for kernel, gather, target in self._on_inputs:
            values[target] = kernel(*gather(values))
        return self._outputs(values)


def lower(graph: tf.Graph, n_weights: int, n_inputs: int) -> Optional[NumpyProgram]:
    """Lower a function's graph, or return None if an output needs an operation that has no NumPy kernel.

    :param graph: takes ``n_weights`` arguments that seldom change, and then ``n_inputs`` others.
    """
    arguments = graph.inputs[: n_weights + n_inputs]
    slots = {tensor.name: slot for slot, tensor in enumerate(arguments)}
    values: list[Any] = [None] * len(arguments)
    varying = set(range(n_weights, len(arguments)))
    on_weights: list[_Step] = []
    on_inputs: list[_Step] = []
    for tensor in _needed(graph):
        op = tensor.op
        if tensor.name in slots:
            continue
        sources = [slots[source.name] for source in op.inputs]
        if op.type in _PASS_THROUGH:
            slots[tensor.name] = sources[0]
            continue
        target = slots[tensor.name] = len(values)
        values.append(tf.make_ndarray(op.get_attr("value")) if op.type == "Const" else None)
        if op.type == "Const":
            continue
        kernel = kernel_for(tensor)
        if kernel is None:
            return None
        if varying.intersection(sources):
            varying.add(target)
        (on_inputs if target in varying else on_weights).append(_Step(kernel, _gatherer(sources), target))
    return NumpyProgram(values, n_weights, on_weights, on_inputs, [slots[tensor.name] for tensor in graph.outputs])


def _needed(graph: tf.Graph) -> list[tf.Tensor]:
    """The tensors that the outputs depend on, each after its own inputs."""
    names = {tensor.name for tensor in graph.outputs}
    found = []
    for op in reversed(graph.get_operations()):
        for tensor in op.outputs:
            if tensor.name in names:
                found.append(tensor)
                names.update(source.name for source in op.inputs)
    return found[::-1]
