"""A subclass may have had a ``target_kl`` of its own before the library had one. It then stays the subclass's."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from baselines_tf2._overrides import is_library_class
from baselines_tf2.core import settings

_Constructor = TypeVar("_Constructor", bound=Callable[..., None])


def yields_names(*names: str) -> Callable[[_Constructor], _Constructor]:
    """For a constructor that has gained these arguments since release 0.1.0. Read them with ``model._option``.

    A name is the subclass's if that takes it as an argument, or has the attribute already, and does not pass it on.
    The library then trains with the default. The constructor keeps these arguments with :func:`assign`.
    """

    def decorate(constructor: Any) -> Any:
        parameters = inspect.signature(constructor).parameters

        @functools.wraps(constructor)
        def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
            users = (_attributes(self) | settings.users_arguments(type(self))) - kwargs.keys()
            self._yielded = names
            self._namesakes = {name: parameters[name].default for name in names if name in users}
            constructor(self, *args, **kwargs)

        return __init__

    return decorate


def _attributes(model: Any) -> set[str]:
    owners = model, *(cls for cls in type(model).__mro__ if not is_library_class(cls))
    return {name for owner in owners for name in vars(owner)}


def assign(model: Any, **options: Any) -> None:
    """Make attributes of the options, except where the subclass has one."""
    for name in options.keys() - (_attributes(model) & model._namesakes.keys()):
        setattr(model, name, options[name])


def unsaved(model: Any) -> set[str]:
    """The subclass's attributes that are no arguments of it, and so do not belong in a file."""
    return model._namesakes.keys() - settings.users_arguments(type(model))


def misunderstood(model: Any, saver: Mapping[str, Any]) -> set[str]:
    """The names in a file that mean something else to a model than they did to the one that was saved.

    :param saver: the file's entry on the subclass that wrote it, or an empty one.
    """
    # A subclass's file without this list is from a library that had none of the options.
    theirs = set(saver.get("namesakes", model._yielded)) if saver else set()
    return (theirs ^ model._namesakes.keys()) | unsaved(model)
