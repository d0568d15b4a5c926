"""In TF1, an operation on a graph's tensors or variables went into that graph even after its ``with`` block ended."""

import functools
from collections.abc import Callable
from typing import Any, Optional

from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.internals import BaseSession, ResourceVariable

_VARIABLE_METHODS = "assign assign_add assign_sub load eval value read_value __hash__ __eq__ __ne__"


def graph_of(values: Any) -> Optional[tf.Graph]:
    """The graph of the first TF1 tensor, variable or session in a nest."""
    for value in tf.nest.flatten(values):
        if isinstance(value, ResourceVariable):
            value = value.handle
        is_of_a_graph = tf.is_symbolic_tensor(value) or isinstance(value, BaseSession)
        if is_of_a_graph and not value.graph.building_function:
            return value.graph
    return None


def _as_constant(value: Any) -> Any:
    return value.numpy() if isinstance(value, tf.Tensor) and not tf.is_symbolic_tensor(value) else value


class _Dispatcher(tf.__internal__.dispatch.GlobalOpDispatcher):
    """TensorFlow asks this when an operation has refused its arguments."""

    def handle(self, op: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        graph = graph_of((args, kwargs)) if tf.executing_eagerly() else None
        if graph is None:
            return self.NOT_SUPPORTED
        args, kwargs = tf.nest.map_structure(_as_constant, (args, kwargs))
        with graph.as_default():
            return op(*args, **kwargs)


def _in_graph_of(owner: Callable[..., Any], method: Callable[..., Any]) -> Callable[..., Any]:
    """The method, run in the graph of the argument that ``owner`` picks."""

    @functools.wraps(method)
    def placed(*args: Any, **kwargs: Any) -> Any:
        graph = graph_of(owner(*args, **kwargs)) if tf.executing_eagerly() else None
        if graph is None:
            return method(*args, **kwargs)
        with graph.as_default():
            return method(*args, **kwargs)

    return placed


def follow_arguments() -> None:
    """Make it so. Each of these calls would otherwise raise."""
    _Dispatcher().register()
    for name in _VARIABLE_METHODS.split():
        method = getattr(ResourceVariable, name)
        setattr(ResourceVariable, name, _in_graph_of(lambda variable, *_, **__: variable, method))
    saver = tf.compat.v1.train.Saver
    for name in ("save", "restore"):
        setattr(saver, name, _in_graph_of(lambda _, sess, *__, **___: sess, getattr(saver, name)))
