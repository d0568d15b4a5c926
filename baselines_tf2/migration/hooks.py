"""Hooks into Python's import system."""

import builtins
import importlib
import importlib.abc
import importlib.util
import re
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Optional

from baselines_tf2.migration.routes import TF1, is_within, route

_NEED_TF2 = ("baselines_tf2", "tensorflow", "tensorflow_probability", "tensorboard", "keras", "tf_keras")
_INSTALLED = re.compile(r"[\\/](site|dist)-packages[\\/]|^<frozen |^" + re.escape(sysconfig.get_path("stdlib")))


def is_users_code(module_globals: Optional[Mapping[str, Any]]) -> bool:
    """Whether these globals are a script's, a notebook's or a project's, rather than an installed library's."""
    name, file = (str((module_globals or {}).get(key) or "") for key in ("__name__", "__file__"))
    if name in ("__main__", "__mp_main__"):
        return True
    return bool(file) and name.partition(".")[0] not in _NEED_TF2 and not _INSTALLED.search(file)


class AliasFinder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Makes ``package`` and each of its submodules a second name for the module that stands for it."""

    def __init__(self, package: str) -> None:
        self.package = package

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> Optional[ModuleSpec]:
        real = route(fullname)
        if real is None or not is_within(fullname, self.package):
            return None
        importlib.import_module(real.rpartition(".")[0] or real)
        if real in sys.modules or importlib.util.find_spec(real) is not None:
            return ModuleSpec(fullname, self)
        return None

    def exec_module(self, module: ModuleType) -> None:
        # The import statement hands out whatever it finds in sys.modules afterwards.
        sys.modules[module.__name__] = importlib.import_module(route(module.__name__))


def redirect_tensorflow() -> None:
    """Have ``import tensorflow`` give the user's code the TF1 names, while libraries keep TensorFlow 2's meanings.

    An installed package that was written for TF1 gets the real module, to which the removed names are added.
    """
    real_import = builtins.__import__

    def __import__(
        name: str, globals: Any = None, locals: Any = None, fromlist: Optional[Sequence[str]] = (), level: int = 0
    ) -> Any:
        if level or not is_within(name, "tensorflow"):
            return real_import(name, globals, locals, fromlist, level)
        if not is_users_code(globals):
            module = real_import(name, globals, locals, fromlist, level)
            vars(sys.modules["tensorflow"]).setdefault("__getattr__", _removed_name)
            return module
        tf1 = importlib.import_module(TF1)
        module = real_import(route(name) or name, globals, locals, fromlist, level)
        return module if fromlist else tf1

    builtins.__import__ = __import__
    if "tensorflow" in sys.modules:
        vars(sys.modules["tensorflow"]).setdefault("__getattr__", _removed_name)


def _removed_name(name: str) -> Any:
    """The ``__getattr__`` of the real ``tensorflow`` module."""
    tensorflow: Any = sys.modules["tensorflow"]
    loading = getattr(tensorflow.__spec__, "_initializing", False)
    if loading or name.startswith("_") or not (name == "contrib" or hasattr(tensorflow.compat.v1, name)):
        raise AttributeError(f"module 'tensorflow' has no attribute {name!r}")
    return getattr(importlib.import_module(TF1), name)
