"""What lets one class or module here pass for several of gym's and gymnasium's."""

import abc
import sys
from typing import Any


class LookAlike(abc.ABCMeta):
    """The metaclass of a class whose ``isinstance`` also accepts instances of its ``_counterpart`` in gymnasium.

    It derives from ``ABCMeta`` only so that users can mix ``ABC`` in: without that, abstract methods are not enforced.
    """

    def __init__(cls, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if abc.ABC not in cls.__mro__:
            cls.__abstractmethods__ = frozenset()

    def __instancecheck__(cls, instance: Any) -> bool:
        return cls in type(instance).__mro__ or isinstance(instance, vars(cls).get("_counterpart", ()))


def add_submodules(package: str, *names: str) -> None:
    """Have a package answer for modules in which gym kept its classes one by one."""
    module = sys.modules[package]
    for name in names:
        sys.modules[f"{package}.{name}"] = module
        setattr(module, name, module)
