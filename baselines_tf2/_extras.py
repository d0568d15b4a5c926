"""Optional dependencies."""

import importlib
from types import ModuleType


def require(module: str, packages: str, purpose: str) -> ModuleType:
    """Import an optional module, or say how to install it.

    :param packages: what to give to ``pip install``.
    :param purpose: what needs the module, as the subject of a sentence.
    """
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(f"{purpose} needs {module} ({error}). Install it with: pip install {packages}") from error
