"""Package attributes that are imported on first use, so that importing a package does not import TensorFlow.

Editors learn of them from the package's ``__init__.pyi``, or from imports under ``TYPE_CHECKING``.
"""

import importlib
import importlib.util
import sys
from collections.abc import Callable, Mapping
from typing import Any

from baselines_tf2._sb3 import MODULES as SB3_MODULES


def lazy_attributes(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """Build a module-level ``__getattr__``, and have ``dir`` list the attributes, for completion in a shell.

    :param package: the name of the module that offers the attributes.
    :param homes: for each attribute, the module that defines it.
    """

    def load(name: str) -> Any:
        if name not in homes:
            # Importing Stable Baselines imported all its modules, so old scripts reach them as attributes.
            is_sb3s = f"{package}.{name}".partition(".")[2] in SB3_MODULES
            if not (name.startswith("_") or is_sb3s) and importlib.util.find_spec(f"{package}.{name}"):
                return importlib.import_module(f"{package}.{name}")
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        try:
            value = getattr(importlib.import_module(homes[name]), name)
        except AttributeError as error:  # from a dependency; Python would drop it, and say that the name is missing
            raise ImportError(f"{package}.{name} could not be imported: {error}") from error
        setattr(sys.modules[package], name, value)
        return value

    namespace = vars(sys.modules[package])
    namespace["__dir__"] = lambda: sorted({*namespace, *homes})
    return load
