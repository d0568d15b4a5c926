"""A network's weights as one flat tensor, kept in step with the variables that users can see."""

import functools
import math
import weakref
from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from typing import Any, Optional

import numpy as np

from baselines_tf2.engine import forks
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.dispatch import TracedFunction, eagerly, to_tensor, view_of
from baselines_tf2.engine.versions import calls

_ASSIGNMENTS = ("assign", "assign_add", "assign_sub", "scatter_nd_update", "scatter_update", "_strided_slice_assign")

_LARGE = 200_000

#: Held while any weights change, so that other threads see the values before or after, and undo nothing.
changing = forks.safe_lock()


class Weights:
    """Named arrays of one type that updates read and replace as one vector.

    Networks are evaluated as pure functions of :meth:`split`, so the same layers serve a target network or a trial
    step. Variables are *mirrors*: they receive the vector's values, and whatever is assigned to them reaches it.

    :param arrays: the starting values, in order.
    :param frozen: the names that get no gradient.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray], frozen: Iterable[str] = (), dtype: Any = np.float32) -> None:
        self.shapes = {name: np.shape(array) for name, array in arrays.items()}
        self.frozen = frozenset(frozen)
        self._sizes = [math.prod(shape) for shape in self.shapes.values()]
        stops = np.cumsum(self._sizes).tolist()
        self.slices = {name: slice(b - n, b) for name, n, b in zip(self.shapes, self._sizes, stops, strict=True)}
        self.size = sum(self._sizes)
        self._tensor = to_tensor(np.concatenate([np.ravel(array) for array in arrays.values()], dtype=dtype))
        #: The latest ``tensor`` that an update has found to be finite.
        self.checked: Optional[tf.Tensor] = None
        self._mirrors: list[tuple[str, tf.Variable]] = []
        self._mirrors_show: tf.Tensor = self._tensor
        self._write_mirrors: Optional[TracedFunction] = None
        self._watched = False
        self._assigned: dict[str, tf.Variable] = {}
        self._assigned_by_graphs: dict[str, tf.Variable] = {}
        self._named_variables: list[tf.Variable] = []

    @property
    def tensor(self) -> tf.Tensor:
        """``[size]``. It is another object whenever the values have changed, so it can serve as a cache's key."""
        if self._assigned or self._assigned_by_graphs:
            self.assign({})
        return self._tensor

    @tensor.setter
    def tensor(self, value: tf.Tensor) -> None:
        with changing:
            self._tensor = value
            if self._watched:
                self.flush()

    def arrays(self) -> dict[str, np.ndarray]:
        """A copy of the values, by name."""
        flat = self.tensor.numpy()
        return {name: flat[self.slices[name]].reshape(shape) for name, shape in self.shapes.items()}

    def assign(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Replace the values of some names."""
        with changing:
            flat = self._tensor.numpy()
            assigned = {name: x.numpy() for name, x in (self._assigned_by_graphs | self._assigned).items()}
            for name, array in {**assigned, **arrays}.items():
                flat[self.slices[name]] = np.ravel(array)
            self._tensor, self._assigned = to_tensor(flat), {}
            if self._watched:
                self.flush()

    def copy(self, rename: Callable[[str], str] = str) -> "Weights":
        """Independent weights with the same values and layout, and no mirrors."""
        return Weights({rename(name): array for name, array in self.arrays().items()}, map(rename, self.frozen))

    def split(self, flat: tf.Tensor) -> dict[str, tf.Tensor]:
        """Cut any vector with this layout into named tensors."""
        if self.size < _LARGE:
            pieces = tf.split(flat, self._sizes)
        else:  # outside XLA a split copies, but a slice that is aligned does not
            pieces = [tf.slice(flat, [at.start], [at.stop - at.start]) for at in self.slices.values()]
        return {name: tf.reshape(x, shape) for (name, shape), x in zip(self.shapes.items(), pieces, strict=True)}

    def gradient(
        self, loss: tf.Tensor, weights: Mapping[str, tf.Tensor], names: Optional[Sequence[str]] = None
    ) -> tf.Tensor:
        """The flat gradient of a loss that a graph computed from ``weights``, a result of :meth:`split`.

        It is zero for frozen weights and for those that the loss does not use.

        :param names: the weights whose entries it has; by default all.
        """
        return tf.concat(self.gradient_pieces(loss, weights, list(self.shapes) if names is None else names), axis=0)

    def gradient_pieces(
        self, loss: tf.Tensor, weights: Mapping[str, tf.Tensor], names: Sequence[str]
    ) -> list[tf.Tensor]:
        """:meth:`gradient`, as a vector for each name."""
        sizes = [math.prod(self.shapes[name]) for name in names]
        gradients = tf.gradients(loss, [weights[name] for name in names])
        return [
            tf.zeros(size) if x is None or name in self.frozen else tf.reshape(calls.quicker_gradient(x), [size])
            for name, size, x in zip(names, sizes, gradients, strict=True)
        ]

    def mirror(self, variables: Mapping[str, tf.Variable], watched: bool) -> None:
        """Tie variables, which hold the current values in any shape, to some of the names.

        :param watched: whether the user holds them. If so they follow every update, otherwise only :meth:`flush`.
        """
        self._watched |= watched
        self._write_mirrors = None
        for name, variable in variables.items():
            self._mirrors.append((name, variable))
            _owners(variable)[self] = name

    def flush(self) -> None:
        """Bring the mirrors up to date."""
        with changing:
            flat = self.tensor if self._assigned else self._tensor
            if flat is self._mirrors_show or not self._mirrors:
                return
            if forks.stranded:  # no graph runs here, but single assignments do
                for name, variable in self._mirrors:
                    value = to_tensor(view_of(flat)[self.slices[name]].reshape(variable.shape).copy())
                    tf.raw_ops.AssignVariableOp(resource=variable.handle, value=value)
            else:
                if self._write_mirrors is None:
                    self._write_mirrors = TracedFunction(self._assign_mirrors, [tf.TensorSpec([self.size], flat.dtype)])
                self._write_mirrors([flat])
            self._mirrors_show = flat

    def variables(self) -> list[tf.Variable]:
        """Mirrors that carry the weights' own names, which Keras variables cannot."""
        with changing:
            if not self._named_variables:
                with eagerly():
                    named = {
                        name: tf.Variable(array, name=name.removesuffix(":0"), trainable=name not in self.frozen)
                        for name, array in self.arrays().items()
                    }
                self.mirror(named, watched=True)
                self._named_variables = list(named.values())
        return self._named_variables

    def _assign_mirrors(self, flat: tf.Tensor) -> list[tf.Tensor]:
        weights = self.split(flat)
        for name, variable in self._mirrors:
            tf.raw_ops.AssignVariableOp(resource=variable.handle, value=tf.reshape(weights[name], variable.shape))
        return [tf.constant(True)]

    def _before_assignment(self, name: str, variable: tf.Variable) -> None:
        self.flush()  # an increment must start from the current value
        if tf.executing_eagerly():
            self._assigned[name] = variable
        else:
            # A graph of the user's may now assign it at any time, so it is read at every use.
            self._assigned_by_graphs[name] = variable
            self._watched = True


def _owners(variable: tf.Variable) -> MutableMapping[Weights, str]:
    """The weights that a variable mirrors, with its name in each. They hear of every assignment to it."""
    if not hasattr(variable, "mirror_of"):
        owners = variable.mirror_of = weakref.WeakKeyDictionary()

        def report_and_assign(assign: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
            with changing:
                for weights, name in list(owners.items()):
                    weights._before_assignment(name, variable)
                return assign(*args, **kwargs)

        for method in _ASSIGNMENTS:
            setattr(variable, method, functools.partial(report_and_assign, getattr(variable, method)))
    return variable.mirror_of
