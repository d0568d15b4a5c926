"""Finding the classes and functions that a file names, in this library and in the user's loaded code."""

import functools
import importlib
import inspect
import os
import re
import sys
import sysconfig
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any, Optional, Union

import baselines_tf2
from baselines_tf2._moved import former_name
from baselines_tf2.storage.records import PACKAGE, Reference

Bases = Union[type, tuple[type, ...]]
#: What files call the modules of the schedules and of the noises.
SCHEDULES_MODULE, NOISE_MODULE = (former_name(f"{PACKAGE}.{name}") for name in ("core.schedules", "experience.noise"))
_IMPORTABLE = re.compile(
    PACKAGE + r"\.(common|a2c|acer|acktr|ddpg|deepq|gail|her|ppo1|ppo2|sac|td3|tqc|trpo_mpi)(\.[a-z]\w*)*"
)
_LIBRARY_FOLDERS = tuple(
    os.path.join(os.path.realpath(folder), "") for folder in (sysconfig.get_path("stdlib"), *baselines_tf2.__path__)
)


def reference_to(value: Any) -> Reference:
    """The name of a live class or function, as files spell it."""
    return Reference(
        former_name(str(getattr(value, "__module__", None) or "")), getattr(value, "__qualname__", None) or ""
    )


def library_object(reference: Reference) -> Any:
    """A class or function that this library defines, or None."""
    if not _IMPORTABLE.fullmatch(reference.module):
        return None
    try:
        module = importlib.import_module(reference.module)
    except ModuleNotFoundError as error:
        if not str(error.name).startswith(PACKAGE):
            raise
        return None
    value = module
    for part in reference.name.split("."):
        value = None if part.startswith("_") else getattr(value, part, None)
    return value if isinstance(value, (type, FunctionType)) and reference_to(value).package == PACKAGE else None


@functools.cache
def is_users_file(path: str) -> bool:
    """Whether a file belongs to no installed library."""
    path = os.path.realpath(path)
    return not path.startswith(_LIBRARY_FOLDERS) and not {"site-packages", "dist-packages"} & set(path.split(os.sep))


def is_users_module(module: Any) -> bool:
    """Whether a module is a script, a notebook or a file of the user's project, and not an installed library."""
    if not isinstance(module, ModuleType):
        return False
    namespace = object.__getattribute__(module, "__dict__")  # lazy modules import things on any other access
    name, path = str(namespace.get("__name__")), namespace.get("__file__")
    if name == "__main__":
        return True
    if isinstance(path, str):
        return is_users_file(path)
    top = name.partition(".")[0]
    if top != name and top in sys.modules and "__file__" in vars(sys.modules[top]):
        return is_users_module(sys.modules[top])
    return top not in sys.stdlib_module_names


def is_users(value: Any) -> bool:
    """Whether the user's code defines this class or function, and did not merely import it."""
    if isinstance(value, type):
        return is_users_module(sys.modules.get(value.__module__))
    if not isinstance(value, FunctionType):
        return False
    source = inspect.unwrap(value)
    if not isinstance(source, FunctionType):
        return False
    path = source.__code__.co_filename
    if not path.startswith("<"):
        return is_users_file(path)
    module = sys.modules.get(source.__globals__.get("__name__"))
    return not path.startswith("<frozen") and (module is None or is_users_module(module))


def find_users(reference: Reference, base: Optional[Bases] = None, anywhere: bool = True) -> Any:
    """Find a class or function in code that is already loaded. Nothing is imported.

    The module that the file names comes first, then the running script, then the rest of the user's modules.

    :param base: if given, only a subclass of it is accepted, and that may also come from an installed package.
    :param anywhere: whether to settle for a namesake in another module, or for the last of several local classes.
    :return: the class or function, or None.
    """

    def fits(value: Any) -> bool:
        return is_users(value) if base is None else isinstance(value, type) and issubclass(value, base)

    local = "<locals>" in reference.name
    if local and base is not None:
        same = [cls for cls in _subclasses(base) if reference_to(cls) == reference]
        if len(same) == 1 or (same and anywhere):
            return same[-1]
    if local and base is None:
        return None  # a namesake would lack the variables that it closed over
    name = reference.short_name if local else reference.name
    for module in (reference.module, "__main__"):
        value = _member(sys.modules.get(module), name)
        if fits(value):
            return value
    if not anywhere:
        return None
    members = (_member(module, name) for module in list(sys.modules.values()))
    found = {id(value): value for value in members if fits(value) and is_users(value)}
    if not found and base is not None:
        found = {id(cls): cls for cls in _subclasses(base) if cls.__name__ == name and is_users(cls)}
    return next(iter(found.values())) if len(found) == 1 else None


def _member(module: Any, name: str) -> Any:
    if not isinstance(module, ModuleType):
        return None
    first, *rest = name.split(".")
    value = object.__getattribute__(module, "__dict__").get(first)
    for part in rest:
        value = vars(value).get(part) if isinstance(value, type) else None
        value = value.__func__ if isinstance(value, staticmethod) else value
    return value


def _subclasses(base: Bases) -> Iterator[type]:
    for parent in base if isinstance(base, tuple) else (base,):
        for cls in type.__subclasses__(parent):
            yield cls
            yield from _subclasses(cls)
