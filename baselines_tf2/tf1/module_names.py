"""A module that also answers for the names of its counterpart in Stable Baselines."""

import importlib
import sys
from types import ModuleType
from typing import Any

from baselines_tf2._moved import former_name
from baselines_tf2._sb3 import missing_name
from baselines_tf2.tf1.homes import HOMES, MODULES, ON_FIRST_USE, REMOVED
from baselines_tf2.tf1.old_modules import OLD_MODULES
from baselines_tf2.tf1.refusals import removed_class

PACKAGE = "baselines_tf2"


def short_name(module: str) -> str:
    """A module's path within the old package."""
    return former_name(module).partition(".")[2]


class _Postponed(ModuleType):
    """Stands for a module until one of its names is used, so that an unused import costs and needs nothing."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        return getattr(importlib.import_module(self.__name__), name)

    def __reduce__(self) -> tuple[Any, ...]:
        return _module, (self.__name__,)


class OldModule(ModuleType):
    """Old names are looked up on each use and never stored, so the module's own code does not see them."""

    @property
    def tf(self) -> Any:
        """TensorFlow as old code knows it, whatever the module itself calls ``tf``."""
        return vars(self).get("_assigned_tf") or _module(MODULES["tf"])

    @tf.setter
    def tf(self, module: Any) -> None:
        self._assigned_tf = module

    @property
    def __all__(self) -> list[str]:
        """For ``import *``, the old names too. Those that a module only borrows never replace the importer's own."""
        own, importer = vars(self), sys._getframe(1)
        if importer.f_code.co_name != "<module>":  # only a module's top level can import *
            if "__all__" not in own:
                raise AttributeError("__all__")
            return own["__all__"]
        public = [name for name in own if not name.startswith("_")]
        borrowed = [] if "__all__" in own else [name for name in public if _is_borrowed(own[name])]
        names = [name for name in own.get("__all__", public) if name not in borrowed]
        old = [name for name, home in _homes(self).items() if not name.startswith("_") and _is_at_hand(home)]
        return list(dict.fromkeys(names + [name for name in borrowed + old if name not in importer.f_locals]))

    def __getattr__(self, name: str) -> Any:
        path, homes = short_name(self.__name__), _homes(self)
        if f"{path}.{name}".lstrip(".") in OLD_MODULES:
            return importlib.import_module(f"{self.__name__}.{name}")
        if name not in homes:
            raise missing_name(self.__name__, name, sys._getframe(1))
        if name in REMOVED:
            return removed_class(name, REMOVED[name])
        module, _, attribute = homes[name].partition(":")
        return getattr(importlib.import_module(_absolute(module)), attribute) if attribute else _module(module)

    def __reduce__(self) -> tuple[Any, ...]:
        return importlib.import_module, (self.__name__,)


_HOME_OF = MODULES | {name: f"{home}:{name}" for home, names in HOMES.items() for name in names.split()}


def _homes(module: ModuleType) -> dict[str, str]:
    """For each old name of the module, ``"module"`` or ``"module:name"``. It is empty if there is none."""
    entries = (entry.partition("=") for entry in OLD_MODULES[short_name(module.__name__)].split())
    return {name: home or _HOME_OF.get(name, "") for name, _, home in entries}


def _absolute(module: str) -> str:
    return PACKAGE + module if module.startswith(".") else module


def _is_costly(module: str) -> bool:
    name = _absolute(module)
    return name not in sys.modules and any(f"{name}.".startswith(f"{_absolute(x)}.") for x in ON_FIRST_USE)


def _module(name: str) -> ModuleType:
    if name == MODULES["gym"] and "gym" in sys.modules:  # which may be an installed one
        return sys.modules["gym"]
    return (_Postponed if _is_costly(name) else importlib.import_module)(_absolute(name))


def _is_at_hand(home: str) -> bool:
    """Whether a name can be given out without a costly import."""
    module, _, attribute = home.partition(":")
    return not (attribute and _is_costly(module))


def _is_borrowed(value: Any) -> bool:
    return isinstance(value, ModuleType) or not str(getattr(value, "__module__", PACKAGE)).startswith(PACKAGE)
