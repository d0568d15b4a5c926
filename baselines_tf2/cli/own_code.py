"""The user's modules and classes that settings name."""

import importlib
import os
import sys
from collections.abc import Container, Iterable, Mapping
from typing import Any

from baselines_tf2.cli.settings import Settings, parse


def import_modules(names: Iterable[str]) -> None:
    """Import the user's modules, which may lie in the current folder."""
    for name in names:
        if os.getcwd() not in sys.path:
            sys.path.append(os.getcwd())
        try:
            importlib.import_module(name)
        except ModuleNotFoundError as error:
            raise ImportError(
                f"{name}, which --import or the settings name, cannot be imported: {error}. Install what is missing, "
                "or start in the folder that holds it."
            ) from error


def class_entries(
    settings: Settings, key: str, short_names: Container[str] = ()
) -> list[tuple[str, Mapping[str, Any]]]:
    """The class names under a setting such as ``env_wrapper``, in order, each with its arguments."""
    given = parse(settings.get(key)) or []
    entries = []
    for entry in given if isinstance(given, list) else [given]:
        entries += entry.items() if isinstance(entry, dict) else [(entry, {})]
    for name, arguments in entries:
        is_name = isinstance(name, str) and ("." in name.strip(".") or name in short_names)
        if not is_name or not isinstance(arguments or {}, dict):
            raise ValueError(f"{key} takes names such as my_module.MyClass, with any arguments, not {given}.")
    return [(name, arguments or {}) for name, arguments in entries]


def named_class(key: str, name: str, base: type) -> Any:
    """Import the class that an entry of a setting names. Nothing but a subclass of ``base`` is ever called."""
    module, _, short_name = name.rpartition(".")
    import_modules([module])
    found = getattr(sys.modules[module], short_name, None)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise ValueError(f"The {key} {name} is not a subclass of {base.__module__}.{base.__name__}. Check its name.")
    return found
