"""The one way into this layer: a hook on the imports of the package's own modules."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Optional

from baselines_tf2 import _sb3
from baselines_tf2.tf1.members import MEMBERS, extend_classes
from baselines_tf2.tf1.module_names import PACKAGE, OldModule, short_name
from baselines_tf2.tf1.old_modules import OLD_MODULES


class _Loader:
    """Adds the old names to a module once ``source`` has run it. Without a source, they are all that it has."""

    def __init__(self, source: Optional[Any]) -> None:
        self._source = source

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if self._source is not None:
            self._source.exec_module(module)
        _add_old_names(module)

    def get_code(self, fullname: str) -> Any:
        """For ``python -m``."""
        if self._source is None:
            raise ImportError(f"{fullname} cannot be run. To train from a command line, use `baselines-tf2 train`.")
        return self._source.get_code(fullname)

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("_source"), name)


class _Refusal(_Loader):
    """Stands for a module that only Stable Baselines3 has."""

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__.removeprefix(f"{PACKAGE}.")
        raise ModuleNotFoundError(f"No module named {module.__name__!r}. {_sb3.answer(name, _sb3.MODULES[name])}")


class _Finder:
    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> Optional[ModuleSpec]:
        name = short_name(fullname)
        if fullname.startswith(f"{PACKAGE}.") and name in _sb3.MODULES:
            refusal: Any = _Refusal(None)
            return ModuleSpec(fullname, refusal)
        if not fullname.startswith(f"{PACKAGE}.") or (name not in OLD_MODULES and fullname not in MEMBERS):
            return None
        others = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(fullname, path, target) for finder in others)), None)
        if spec is None:
            spec = ModuleSpec(fullname, None, is_package=any(other.startswith(f"{name}.") for other in OLD_MODULES))
        spec.loader = _Loader(spec.loader)
        return spec


def install() -> None:
    """Give the package, and each of its modules that is imported from now on, its old names."""
    sys.meta_path.insert(0, _Finder())
    _add_old_names(sys.modules[PACKAGE])


def _add_old_names(module: ModuleType) -> None:
    name = short_name(module.__name__)
    for source in MEMBERS.get(module.__name__, ()):
        extend_classes(module, source)
    if name in OLD_MODULES:
        module.__class__ = OldModule
