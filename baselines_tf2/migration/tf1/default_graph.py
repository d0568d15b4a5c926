"""TF1's default graph, for the scripts that build a network in it.

A thread stays eager, as Keras 3 and today's code need, until it runs code that is written for that graph. From then
on it builds operations there. The algorithms work in either mode, and Keras is kept eager unless it is given tensors.
"""

import functools
import sys
import traceback
from collections.abc import Callable
from types import CodeType
from typing import Any

from baselines_tf2.engine.backend import keras, tf
from baselines_tf2.engine.internals import global_seed, is_outermost, set_thread_eager
from baselines_tf2.engine.public_calls import eager_mode
from baselines_tf2.migration.hooks import is_users_code
from baselines_tf2.migration.tf1.own_graphs import graph_of

_KERAS_ENTRIES = {
    keras.Variable: "__init__ assign numpy",
    keras.Layer: "__call__",
    keras.Model: "fit evaluate predict train_on_batch test_on_batch predict_on_batch save export",
}


def enter() -> None:
    """Have this thread build its operations in the default graph."""
    if tf.executing_eagerly() and is_outermost():
        _keep_keras_eager()
        graph = tf.compat.v1.get_default_graph()
        if graph.seed is None:
            graph.seed = global_seed()
        set_thread_eager(False)


def leave(*args: Any, **kwargs: Any) -> None:
    """``tf.enable_eager_execution``, which also works after :func:`enter`."""
    if is_outermost():
        set_thread_eager(True)


def entering(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, which means nothing without a graph, preceded by :func:`enter`."""

    @functools.wraps(function)
    def in_a_graph(*args: Any, **kwargs: Any) -> Any:
        enter()
        return function(*args, **kwargs)

    return in_a_graph


@functools.cache
def _uses_default_graph(code: CodeType) -> bool:
    names = set(code.co_names)
    runs_a_session = names & {"Session", "InteractiveSession"} and names & {"run", "eval"}
    builds = names & {"placeholder", "global_variables_initializer", "initialize_all_variables"}
    return bool(runs_a_session or builds) and not names & {"Graph", "as_default", "enable_eager_execution"}


def enter_if_needed() -> None:
    """Enter it if a running function of the user's is going to: its variables and constants often come first."""
    if tf.executing_eagerly() and is_outermost():
        frames = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
        if any(_uses_default_graph(frame.f_code) and is_users_code(frame.f_globals) for frame in frames):
            enter()


def _eager_without_tensors(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def chosen(self: Any, *args: Any, **kwargs: Any) -> Any:
        if tf.executing_eagerly() or not is_outermost():
            return method(self, *args, **kwargs)
        graph = graph_of((args, kwargs))
        with eager_mode() if graph is None else graph.as_default():
            return method(self, *args, **kwargs)

    return chosen


@functools.cache
def _keep_keras_eager() -> None:
    for owner, names in _KERAS_ENTRIES.items():
        for name in names.split():
            setattr(owner, name, _eager_without_tensors(getattr(owner, name)))
