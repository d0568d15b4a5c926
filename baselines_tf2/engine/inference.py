"""Evaluate a network on NumPy arrays in the quickest way that it allows."""

from collections.abc import Callable, Sequence
from typing import Optional

import numpy as np

from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import suits_xla
from baselines_tf2.engine.dispatch import TracedFunction, to_tensor, view_of
from baselines_tf2.engine.lowering import lower
from baselines_tf2.engine.weights import Weights


class Inference:
    """Runs ``function(named_weights, *inputs) -> outputs`` with the current weights, for a batch of any size.

    A graph of simple operations runs in NumPy, any other in TensorFlow.

    :param specs: the inputs' shapes and types. Calls must pass arrays of exactly these types.
    """

    def __init__(
        self, function: Callable[..., Sequence[tf.Tensor]], weights: Weights, specs: Sequence[tf.TensorSpec]
    ) -> None:
        names = list(weights.shapes)

        def flat_function(*tensors: tf.Tensor) -> Sequence[tf.Tensor]:
            return function(dict(zip(names, tensors, strict=False)), *tensors[len(names) :])

        traced = TracedFunction(flat_function, [*map(tf.TensorSpec, weights.shapes.values()), *specs])
        self._program = lower(traced.graph, len(names), len(specs))
        self._traced = traced if self._program is None else None
        #: Whether updates of this network should be compiled with XLA.
        self.suits_xla = self._program is not None or suits_xla(traced.graph)
        self._weights = weights
        used = names if self._program is None else [names[slot] for slot in self._program.used_weights]
        self._places = [(weights.slices[name], weights.shapes[name]) for name in used]
        self._bound: Optional[tf.Tensor] = None
        self._tensors: list[tf.Tensor] = []

    @property
    def in_numpy(self) -> bool:
        """Whether calls stay out of TensorFlow."""
        return self._program is not None

    def __call__(self, *inputs: np.ndarray) -> Sequence[np.ndarray]:
        if self._weights.tensor is not self._bound:
            self._bind()
        if self._program is not None:
            return self._program.run(*inputs)
        return [output.numpy() for output in self._traced(self._tensors + [to_tensor(x) for x in inputs])]

    def _bind(self) -> None:
        self._bound = self._weights.tensor
        flat = view_of(self._bound)
        arrays = [flat[at].reshape(shape) for at, shape in self._places]
        if self._program is not None:
            self._program.bind(arrays)
        else:
            self._tensors = [to_tensor(array) for array in arrays]
