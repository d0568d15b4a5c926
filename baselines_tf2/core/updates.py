"""A model's compiled updates: made once, shared between equal models, and renewed when what shaped them changes."""

import collections
import warnings
from collections.abc import Callable, Hashable, Mapping
from typing import Any, Optional

from baselines_tf2._overrides import is_library_class
from baselines_tf2.core import settings
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Arrays, Tensors
from baselines_tf2.engine.precision import computing_in

_CHANGES_BEFORE_WARNING = 3


class Updates:
    """The one path from a method of ``(state, inputs, **static)`` to a single call into TensorFlow."""

    def __init__(self, model: Any) -> None:
        cls = type(model)
        own = [name for name in settings.own_names(cls) if settings.declared(cls)[name] and name not in cls.INPUTS]
        own += [name for name in model._namesakes if name not in cls.INPUTS]
        # A graph holds the values that it read from the model when it was traced.
        self._watched = (*cls.GRAPH_SETTINGS, *own, "compute_dtype")
        self._own, self._values = own, ()
        self._changes: collections.Counter[str] = collections.Counter()
        self._compiled: dict[Hashable, dict[Hashable, Callable[..., Arrays]]] = {}

    def compiled(self, model: Any, function: Callable[..., Any], whole: bool) -> Callable[..., Arrays]:
        """The function as an update of the model's state.

        :param whole: False if XLA must not compile all of it.
        """
        values = tuple([_as_key(getattr(model, name, None)) for name in self._watched])
        if values != self._values:
            self._note_change(values)
        known, key = self._compiled.setdefault(values, {}), (function.__name__, model.descent.group.size)
        if key not in known:
            design = model._design(*key, values)
            dtype = model._option("compute_dtype") if "compute_dtype" in model._yielded else "float32"
            in_precision = computing_in(dtype)(function)
            known[key] = model.training_state.compile(in_precision, whole and model._uses_xla(), design)
        return known[key]

    def _note_change(self, values: tuple[Hashable, ...]) -> None:
        for name, old, new in zip(self._watched, self._values, values, strict=False):
            if old != new and name in self._own:
                self._compiled.clear()
                self._changes[name] += 1
                if self._changes[name] == _CHANGES_BEFORE_WARNING:
                    warnings.warn(
                        f"Each change of {name} compiles the update anew, which takes seconds. Add it to the class's "
                        f"INPUTS, and read it as inputs[{name!r}].",
                        stacklevel=2,
                    )
        self._values = values


def _as_key(value: Any) -> Hashable:
    """Plain data by its value, and anything else as the object that it is."""
    if isinstance(value, (int, float, str)) or value is None:
        return value
    return repr(value.tolist() if hasattr(value, "tolist") else value) if settings.is_plain(value) else id(value)


def checked_terms(hook: str, result: Any, first: type) -> tuple[Any, Tensors]:
    """What ``loss`` or ``losses`` returned, with its terms as floats, or an error that says what is wanted."""
    is_pair = isinstance(result, (tuple, list)) and len(result) == 2 and isinstance(result[1], Mapping)
    if not is_pair or not isinstance(result[0], first):
        wanted = "a dict with the loss of each part" if first is Mapping else "the loss"
        raise TypeError(f"{hook} must return {wanted}, and a dict of named terms to log. It returned {result!r:.200}.")
    losses = tf.nest.map_structure(lambda loss: None if loss is None else _scalar(hook, loss), result[0])
    terms = {name: tf.cast(term, tf.float32) for name, term in result[1].items()}
    return losses, {name: x if x.shape.is_fully_defined() else tf.reduce_mean(x) for name, x in terms.items()}


def _scalar(hook: str, loss: Any) -> tf.Tensor:
    if not tf.is_tensor(loss) or loss.shape.num_elements() not in (1, None):
        raise ValueError(f"{hook} must give scalar losses, but one is {loss!r}. Take its tf.reduce_mean.")
    return loss if loss.shape.rank == 0 else tf.reshape(loss, [])


def design_of(model: Any, *key: Hashable) -> Optional[Hashable]:
    """What decides an update's graph, or None if a user's code has a part in it."""
    network = getattr(model._policy_object.network, "design", None)
    is_stock = is_library_class(type(model)) and not model._has_own_training() and model._descent.chosen is None
    if network is None or not is_stock:
        return None
    return type(model), *key, network, *model._parameter_shapes().items(), *model._descent.frozen
