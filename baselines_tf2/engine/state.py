"""Everything that a model's updates change, and the updates as checked transactions on it."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, Optional

import numpy as np

from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Arrays, CompiledFunction, Tensors
from baselines_tf2.engine.dispatch import to_tensor
from baselines_tf2.engine.interrupts import uninterrupted
from baselines_tf2.engine.weights import Weights, changing


class NonFiniteError(FloatingPointError, ValueError, AssertionError):
    """Training or acting met NaN or infinity. The model keeps the weights that it had before.

    Stable Baselines ended such a run with a failed assertion, which hyperparameter searches catch to drop the trial.
    """


class TrainingState:
    """Groups of weights, in the order of the model's parameters, and slots such as an optimizer's.

    Groups and slots share one namespace, and reach an update as one flat tensor each.
    """

    def __init__(self, weights: Mapping[str, Weights], slots: Mapping[str, np.ndarray]) -> None:
        self.weights = dict(weights)
        self.slots = {name: to_tensor(array) for name, array in slots.items()}

    def tensors(self) -> Tensors:
        """The current value of every group and slot."""
        return {name: group.tensor for name, group in self.weights.items()} | self.slots

    @uninterrupted
    def replace(self, values: Mapping[str, Any]) -> None:
        """Set some groups and slots, from flat eager tensors or arrays."""
        with changing:
            for name, value in values.items():
                tensor = to_tensor(value.copy()) if isinstance(value, np.ndarray) else value
                if name in self.weights:
                    self.weights[name].tensor = tensor
                else:
                    self.slots[name] = tensor

    @uninterrupted
    def _adopt(self, finite: Tensors) -> None:
        with changing:
            for name, tensor in finite.items():
                if name in self.weights:
                    group = self.weights[name]
                    group.tensor = group.checked = tensor
                else:
                    self.slots[name] = tensor

    def arrays(self) -> Arrays:
        """A copy of all groups' weights by name, from between two updates even if another thread trains."""
        with changing:
            return {name: array for group in self.weights.values() for name, array in group.arrays().items()}

    def flush(self) -> None:
        """Bring the variables of every group up to date."""
        for group in self.weights.values():
            group.flush()

    def compile(
        self, function: Callable[..., tuple[Tensors, Tensors]], jit_compile: bool, design: Optional[Hashable] = None
    ) -> Callable[..., Arrays]:
        """Make ``update(inputs, **static) -> outputs`` from a pure function, as in :class:`CompiledFunction`.

        The function returns only the part of the state that it changed. If that is not finite, the update raises
        :class:`NonFiniteError` and changes nothing.
        """

        def check(state: Tensors, inputs: Tensors, **static: Hashable) -> tuple[Tensors, Tensors]:
            changed, outputs = function(state, inputs, **static)
            # A sum is several times quicker than a test of each entry, and overflows only after divergence.
            finite = [tf.math.is_finite(tf.reduce_sum(x)) for x in changed.values()]
            return changed, {**outputs, "finite": tf.cast(finite or [True], tf.float32)}

        compiled = CompiledFunction(check, jit_compile, design)

        def update(inputs: Mapping[str, Any], **static: Hashable) -> Arrays:
            changed, outputs = compiled(self.tensors(), inputs, **static)
            finite = outputs.pop("finite").tolist()
            if not all(finite):
                names = [name for name, x in outputs.items() if not np.isfinite(x).all()]
                names += [f"new {name}" for name, good in zip(changed, finite, strict=True) if not good]
                faults = ", ".join(names)
                raise NonFiniteError(
                    f"the update gave non-finite values for: {faults}. "
                    "Lower the learning rate, or scale the observations and rewards with VecNormalize."
                )
            self._adopt(changed)
            return outputs

        return update


def poisoned(value: Any, loss: tf.Tensor) -> tf.Tensor:
    """The value, or NaN if the loss is not finite. An infinite loss may have a finite gradient."""
    return value * tf.where(tf.math.is_finite(loss), 1.0, np.nan)
