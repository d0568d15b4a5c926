"""A subclass may have had a ``target_kl`` of its own before the library had one. It then stays the subclass's."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from baselines_tf2.core import settings

_Constructor = TypeVar("_Constructor", bound=Callable[..., None])


def yields_names(*names: str) -> Callable[[_Constructor], _Constructor]:
    """For a constructor that has gained these arguments since release 0.1.0. Read them with ``model._option``.

    A name is the subclass's if that takes it as an argument, or has the attribute already, and does not pass it on.
    The library then trains with the default, and leaves the attribute alone.
    """

    def decorate(constructor: Any) -> Any:
        parameters = inspect.signature(constructor).parameters

        @functools.wraps(constructor)
        def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
            left_out = {name: parameters[name].default for name in names if name not in kwargs}
            kept = {name: vars(self)[name] for name in left_out if name in vars(self)}
            users = {*kept, *settings.users_arguments(type(self))}
            self._namesakes = {name: default for name, default in left_out.items() if name in users}
            constructor(self, *args, **kwargs, **kept)

        return __init__

    return decorate
