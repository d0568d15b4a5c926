"""Whether a user's code stands in for a method, in which case no fast path may go round that method."""

import operator
from typing import Any

_PACKAGE = "baselines_tf2."


def replaced(owner: Any, *names: str, homes: tuple[str, ...] = (_PACKAGE,)) -> bool:
    """Whether any of an object's methods is the user's: by a subclass, or assigned to the object or to its class.

    :param homes: how the names start of the modules whose code is not the user's.
    """
    for name in names:
        method = getattr(owner, name)
        function = getattr(method, "__func__", method)
        while _is_from(homes, function) and hasattr(function, "__wrapped__"):  # the library may wrap a user's method
            function = function.__wrapped__
        if not _is_from(homes, function) or getattr(method, "__self__", owner) is not owner:
            return True
    return False


class Watch:
    """:func:`replaced` for some methods, quick enough to ask at every step. It holds on to the latest owner."""

    def __init__(self, *names: str) -> None:
        self._names, self._read = names, operator.attrgetter(*names)
        self._methods, self._replaced = None, False

    def __call__(self, owner: Any) -> bool:
        methods = self._read(owner)
        if methods != self._methods:
            self._methods, self._replaced = methods, replaced(owner, *self._names)
        return self._replaced


def _is_from(homes: tuple[str, ...], function: Any) -> bool:
    """A wrapper takes over the ``__module__`` of what it wraps, but not its globals."""
    return getattr(function, "__globals__", {}).get("__name__", "").startswith(homes)


def is_library_class(cls: type) -> bool:
    """False for a class of the user's."""
    return cls.__module__.startswith(_PACKAGE)


def hook(owner: Any, name: str) -> Any:
    """An object's method, also if a script keeps data of its own under that name, such as a list of ``losses``."""
    found = getattr(owner, name)
    return found if callable(found) else getattr(type(owner), name).__get__(owner)  # pytype: disable=attribute-error


def replaced_hooks(owner: Any, *names: str) -> bool:
    """:func:`replaced` for methods that are called through :func:`hook`."""
    return replaced(owner, *(name for name in names if callable(getattr(owner, name))))


def assigned(owner: Any, name: str) -> bool:
    """Whether a function has been assigned to this object under the name.

    Stable Baselines kept some methods as attributes, such as a model's ``step``. These hid a subclass's method of the
    same name, so only an assignment replaces them.
    """
    return callable(owner.__dict__.get(name))


def own_method(owner: Any, name: str) -> Any:
    """The library's method of an object, whatever a user's subclass has put in its place."""
    home = next(cls for cls in type(owner).__mro__ if is_library_class(cls) and name in vars(cls))
    return vars(home)[name].__get__(owner)  # pytype: disable=attribute-error
