"""The hyperparameters of a class, as its constructors declare them, whoever wrote it."""

import functools
import inspect
import typing
import warnings
from typing import Annotated, Any, Optional

import numpy as np

from baselines_tf2._overrides import is_library_class
from baselines_tf2.core.hyperparameters import Rule, clean, optional

# Constructor arguments that say how to build this object, not what to train.
_NOT_SETTINGS = {"self", "env", "_init_setup_model", "policy_base", "requires_vec_env", "replay_buffer"}


@functools.cache
def declared(algorithm: type) -> dict[str, Optional[Rule]]:
    """The arguments of the constructors of a class and of its ancestors, with their rules."""
    rules = {}
    for cls in reversed(algorithm.__mro__[:-1]):
        for name, parameter in _named_arguments(cls).items():
            rules[name] = _rule(parameter.annotation, cls) or rules.get(name)
    return rules


@functools.cache
def own_names(algorithm: type) -> list[str]:
    """The hyperparameters that a user's classes have added to the library's."""
    known = {name for cls in algorithm.__mro__[:-1] if is_library_class(cls) for name in _named_arguments(cls)}
    return [name for name in declared(algorithm) if name not in known]


@functools.cache
def users_arguments(algorithm: type) -> set[str]:
    """The arguments that the constructors of a user's classes name."""
    return {name for cls in algorithm.__mro__[:-1] if not is_library_class(cls) for name in _named_arguments(cls)}


def accepted_names(algorithm: type) -> set[str]:
    """The arguments that any constructor of the class takes."""
    return set(declared(algorithm))


def saved_names(algorithm: type) -> list[str]:
    """The hyperparameters that a model file may hold."""
    return [name for name, rule in declared(algorithm).items() if rule is None or rule.saved]


def saved_values(model: Any) -> dict[str, Any]:
    """The hyperparameters for a file. An argument of the user's own without a rule goes in only if it is plain data."""
    cls, values = type(model), {}
    for name in saved_names(cls):
        is_own, has_rule, kept = name in own_names(cls), declared(cls)[name] is not None, hasattr(model, name)
        if not is_own or (kept and (has_rule or is_plain(getattr(model, name)))):
            values[name] = getattr(model, name)
        elif has_rule:
            warnings.warn(f"{cls.__name__}'s argument {name} is not saved. Keep it in self.{name}.", stacklevel=2)
        elif kept and not inspect.ismethod(getattr(model, name)):
            warnings.warn(
                f"{cls.__name__}'s argument {name} is not saved, because it is no plain data. Pass it to load. To save "
                "it or to silence this, annotate it with Saved or Unsaved from baselines_tf2.core.hyperparameters.",
                stacklevel=2,
            )
    return values


def readable_values(model: Any) -> dict[str, Any]:
    """The hyperparameters for a record that people read. Classes, functions and other objects are given by name."""
    return {name: _readable(getattr(model, name)) for name in saved_names(type(model)) if hasattr(model, name)}


def _readable(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _readable(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_readable(item) for item in value]
    if _is_numeric(value):
        return value.tolist()
    return value if is_plain(value) else getattr(value, "__name__", type(value).__name__)


def other_than_schedules(algorithm: type) -> list[str]:
    """The user's own hyperparameters whose functions are saved by name, since they may take any argument."""
    return [name for name in own_names(algorithm) if not getattr(declared(algorithm)[name], "is_schedule", False)]


def validate(model: Any) -> None:
    """Check a model's hyperparameters, and replace each by its normal form."""
    cls = type(model)
    for name, rule in declared(cls).items():
        if rule is not None and name not in model._namesakes and (hasattr(model, name) or name not in own_names(cls)):
            setattr(model, name, clean(name, getattr(model, name), rule))


def is_plain(value: Any) -> bool:
    """Whether a value is None, a number, text, an array of numbers, or a list, tuple or dict of such."""
    if isinstance(value, (list, tuple, dict)):
        return all(map(is_plain, value.items() if isinstance(value, dict) else value))
    return value is None or isinstance(value, (int, float, str)) or _is_numeric(value)


def _is_numeric(value: Any) -> bool:
    return isinstance(value, (np.ndarray, np.generic)) and value.dtype.kind in "biuf"


def _named_arguments(cls: type) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(cls.__init__).parameters if "__init__" in vars(cls) else {}
    variadic = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    return {name: x for name, x in parameters.items() if name not in _NOT_SETTINGS and x.kind not in variadic}


def _rule(annotation: Any, cls: type) -> Optional[Rule]:
    """The rule in an annotation, which may be quoted, or wrapped in ``Optional``."""
    if isinstance(annotation, str):
        try:
            annotation = eval(annotation, getattr(inspect.unwrap(cls.__init__), "__globals__", {}))
        except (NameError, AttributeError, SyntaxError, TypeError):  # it is for type checkers or readers only
            return None
    parts = typing.get_args(annotation)
    if typing.get_origin(annotation) is Annotated:
        return next((mark for mark in parts if isinstance(mark, Rule)), None)
    inner = _rule(parts[0], cls) if parts[1:] == (type(None),) else None
    return inner and optional(inner)
