"""The callback protocol, and the callbacks that only hold others."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Optional

from baselines_tf2._overrides import replaced
from baselines_tf2.reporting import logger


def _goes_on(answer: Any) -> bool:
    return answer is None or bool(answer)


def _attachments(callback: Any) -> int:
    return getattr(callback, "_times_attached", 0)


class BaseCallback:
    """Subclass this and override any of the methods whose names start with an underscore.

    They can read ``model``, ``training_env``, ``logger``, ``n_calls`` (steps of the vectorized env so far),
    ``num_timesteps``, ``locals`` and ``globals`` (the variables of ``learn``), and ``parent`` (the
    :class:`EventCallback` that triggers this one).
    """

    model: Any = None
    training_env: Any = None
    logger: Any = None
    locals: Any = None
    globals: Any = None
    parent: Any = None
    n_calls = 0
    num_timesteps = 0
    verbose = 0
    _times_attached = 0
    _attached_before: Sequence[tuple[Any, int]] = ()

    def __init__(self, verbose: int = 0) -> None:
        self.verbose = verbose

    def _child_callbacks(self) -> Sequence["BaseCallback"]:
        return ()

    @property
    def _trains_together(self) -> bool:
        """Whether all ranks of a launcher train this model, so that only the first one writes for it."""
        return getattr(self.model, "data_parallel", False)

    def init_callback(self, model: Any) -> None:
        """Attach to the model that is about to learn."""
        self.model, self.training_env, self.logger = model, model.get_env(), logger.Logger.CURRENT
        self._times_attached += 1
        self._attached_before = [(child, _attachments(child)) for child in self._child_callbacks()]
        self._init_callback()
        self._attach_children()

    def _attach_children(self) -> None:
        """Attach those that a subclass's own code has not attached in this call."""
        before = {id(child): count for child, count in self._attached_before}
        for child in self._child_callbacks():
            if _attachments(child) == before.get(id(child), 0):
                child.init_callback(self.model)
                child._times_attached = _attachments(child) + 1

    def on_training_start(self, locals_: dict[str, Any], globals_: dict[str, Any]) -> None:
        """Keep the two dictionaries themselves: ``learn`` updates ``locals_`` in place."""
        self.locals, self.globals = locals_, globals_
        self.num_timesteps = self.model.num_timesteps
        self._on_training_start()
        self._start_children()

    def _start_children(self) -> None:
        for child in self._child_callbacks():
            if getattr(child, "locals", None) is not self.locals:
                child.on_training_start(self.locals, self.globals)
                child.locals = self.locals

    def update_locals(self, locals_: dict[str, Any]) -> None:
        """Add these variables to ``locals``, which the children share."""
        if locals_ is not self.locals:
            self.locals.update(locals_)

    def on_rollout_start(self) -> None:
        """Called before each stretch of steps."""
        self._on_rollout_start()

    def on_step(self) -> bool:
        """Called after each step of the env; False stops the training."""
        self.n_calls += 1
        self.num_timesteps = self.model.num_timesteps
        answer = self._on_step()
        return answer is None or bool(answer)

    def steps_until_due(self) -> float:
        """How many steps from now ``_on_step`` next has work to do: 1 for the very next one, infinity for never.

        Define it in the class that defines ``_on_step``, and rollouts on a batched env stay compiled. They pause for
        ``_on_step`` at that step, and need not call it earlier.
        """
        return math.inf

    def on_rollout_end(self) -> None:
        """Called after each stretch of steps, before the update."""
        self.num_timesteps = self.model.num_timesteps
        self._on_rollout_end()

    def on_training_end(self) -> None:
        """Called when ``learn`` is about to return."""
        self.num_timesteps = self.model.num_timesteps
        self._on_training_end()

    def _init_callback(self) -> None:
        """Prepare; ``model`` is set."""

    def _on_training_start(self) -> None:
        """Act before the first rollout; ``locals`` is set."""

    def _on_rollout_start(self) -> None:
        """Act before a rollout."""

    def _on_step(self) -> Optional[bool]:
        """Act after a step. Any false value other than None stops the training."""
        return True

    def _on_rollout_end(self) -> None:
        """Act after a rollout."""

    def _on_training_end(self) -> None:
        """Act after the last update."""


class ConvertCallback(BaseCallback):
    """Calls ``callback(locals, globals)`` after each step."""

    def __init__(self, callback: Optional[Callable[[dict, dict], Any]], verbose: int = 0) -> None:
        super().__init__(verbose)
        self.callback = callback

    def steps_until_due(self) -> float:
        return math.inf if self.callback is None else 1

    def _on_step(self) -> Optional[bool]:
        return self.callback is None or self.callback(self.locals, self.globals)


class CallbackList(BaseCallback):
    """Runs several callbacks in order. If one asks to stop, the others still see that step."""

    #: The children that have an ``update_locals`` of their own. The others need no call, since all share ``locals``.
    _listeners: Sequence[BaseCallback] = ()

    def __init__(self, callbacks: Iterable[Any]) -> None:
        super().__init__()
        converted = [_convert(callback) for callback in callbacks]
        # A script may add to its list later.
        self.callbacks = callbacks if isinstance(callbacks, list) and callbacks == converted else converted

    def _child_callbacks(self) -> Sequence[BaseCallback]:
        return self.callbacks

    def init_callback(self, model: Any) -> None:
        for callback in self.callbacks:
            if self.parent is not None:
                callback.parent = self.parent
        children = [child for child in self.callbacks if hasattr(child, "update_locals")]
        self._listeners = [x for x in children if isinstance(x, CallbackList) or replaced(x, "update_locals")]
        super().init_callback(model)

    def update_locals(self, locals_: dict[str, Any]) -> None:
        if locals_ is not self.locals:
            self.locals.update(locals_)
        for child in self._listeners:
            child.update_locals(locals_)

    def _init_callback(self) -> None:
        self._attach_children()

    def _on_training_start(self) -> None:
        self._start_children()

    def _on_rollout_start(self) -> None:
        for child in self.callbacks:
            child.on_rollout_start()

    def steps_until_due(self) -> float:
        """The list has no work of its own, and its children are asked for theirs."""
        return math.inf

    def _on_step(self) -> bool:
        go_on = True
        for child in self.callbacks:
            go_on &= _goes_on(child.on_step())
        return go_on

    def _on_rollout_end(self) -> None:
        for child in self.callbacks:
            child.on_rollout_end()

    def _on_training_end(self) -> None:
        for child in self.callbacks:
            child.on_training_end()


def _convert(callback: Any) -> BaseCallback:
    if isinstance(callback, (list, tuple)):
        return CallbackList(callback)
    if isinstance(callback, type):
        raise TypeError(f"The callback is the class {callback.__name__}: pass an instance, {callback.__name__}(...)")
    if isinstance(callback, BaseCallback) or (hasattr(callback, "on_step") and hasattr(callback, "init_callback")):
        return callback
    if callback is None or callable(callback):
        return ConvertCallback(callback)
    raise TypeError(
        f"A callback is a BaseCallback, a function of (locals, globals) or a list of them, not {callback!r}"
    )


def as_callback(callback: Any) -> BaseCallback:
    """One callback, whose ``on_step`` returns a bool, from None, a function, a callback or a list of these."""
    converted = _convert(callback)
    # A subclass that replaces on_step itself may return anything.
    return CallbackList([converted]) if replaced(converted, "on_step") else converted


class EventCallback(BaseCallback):
    """A callback that steps another one, ``callback``, whenever it calls ``_on_event``."""

    def __init__(self, callback: Optional[Any] = None, verbose: int = 0) -> None:
        super().__init__(verbose)
        self.callback = None if callback is None else _convert(callback)
        if self.callback is not None:
            self.callback.parent = self

    def _child_callbacks(self) -> Sequence[BaseCallback]:
        return () if self.callback is None else (self.callback,)

    def _on_training_start(self) -> None:
        self._start_children()

    def _on_event(self) -> bool:
        return self.callback is None or _goes_on(self.callback.on_step())
