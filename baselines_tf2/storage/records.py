"""Inert stand-ins for the objects that a file names.

A stored value is a tree of Python scalars, containers, NumPy values, gymnasium spaces and these records.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Optional

PACKAGE = "baselines_tf2"


class Record:
    """Base of the stand-ins."""


@dataclass(frozen=True)
class Reference(Record):
    """A class or function by qualified name, or a module if the name is empty."""

    module: str
    name: str = ""
    pickle: Optional[bytes] = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        if not isinstance(self.module, str) or not isinstance(self.name, str):
            raise ValueError("the name of a class or function is not text")

    @property
    def short_name(self) -> str:
        """The name without the classes and functions around it."""
        return self.name.rpartition(".")[2]

    @property
    def package(self) -> str:
        """The top-level package of the module."""
        return self.module.partition(".")[0]

    def __str__(self) -> str:
        return f"{self.module}.{self.name}" if self.name else self.module


@dataclass(eq=False)
class Instance(Record):
    """An object, as its class and attributes."""

    cls: Any
    attributes: dict[str, Any]


@dataclass(eq=False)
class Member(Record):
    """A member of an enumeration."""

    cls: Any
    value: Any


@dataclass(eq=False)
class Partial(Record):
    """A callable with some arguments filled in. A bound method is its function with the object filled in."""

    function: Any
    args: tuple[Any, ...]
    keywords: dict[str, Any]


@dataclass(eq=False)
class Code(Record):
    """The signature and body of a function, in the instructions of ``storage.programs``."""

    positional: list[str]
    keyword_only: list[str]
    var_positional: Optional[str]
    var_keyword: Optional[str]
    generator: bool
    instructions: list[list[Any]]


@dataclass(eq=False)
class Function(Record):
    """A function by value, with the variables that it reads."""

    reference: Reference
    code: Code
    closure: Any
    globals: dict[str, Any]
    defaults: tuple[Any, ...]
    keyword_defaults: dict[str, Any]


@dataclass(eq=False)
class Class(Record):
    """A class by value."""

    reference: Reference
    bases: tuple[Any, ...]
    attributes: dict[str, Any]


@dataclass(eq=False)
class Table(Record):
    """A schedule as samples, joined by straight lines."""

    progress: Any
    values: Any


@dataclass(eq=False)
class Layer(Record):
    """A Keras layer or model as its configuration, with references to the user's classes and functions in it."""

    config: dict[str, Any]
    custom: list[Reference]


@dataclass(eq=False)
class Opaque(Record):
    """An object that has no plain form."""

    description: str
    pickle: Optional[bytes] = field(default=None, repr=False)


def map_children(value: Any, convert: Callable[[Any], Any]) -> Any:
    """Rebuild a container or record from its converted parts; return anything else as it is."""
    if isinstance(value, dict):
        return {key: convert(item) for key, item in value.items()}
    for container in (list, tuple, set, frozenset):
        if isinstance(value, container):
            return container(convert(item) for item in value)
    if isinstance(value, (Instance, Member, Partial, Function, Class)):
        return type(value)(**{key: item if key == "reference" else convert(item) for key, item in vars(value).items()})
    return value


def reference_of(value: Any) -> Optional[Reference]:
    """The name of a stored class or function, whether the file holds it by name or by value."""
    reference = value.reference if isinstance(value, (Function, Class)) else value
    return reference if isinstance(reference, Reference) else None


def describe(value: Any) -> str:
    """A stored value on one line, for people."""
    reference = reference_of(value)
    if reference is not None:
        return reference.name if reference.package == PACKAGE else str(reference)
    if isinstance(value, Instance):
        return _call(value.cls, (), value.attributes)
    if isinstance(value, Member):
        return _call(value.cls, (value.value,), {})
    if isinstance(value, Partial):
        return _call(value.function, value.args, value.keywords)
    if isinstance(value, Table):
        return "a sampled schedule"
    if isinstance(value, Layer):
        return f"Keras {value.config.get('class_name')}"
    if isinstance(value, Opaque):
        return str(value.description)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {describe(item)}" for key, item in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        items = ", ".join(map(describe, value))
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    return repr(value) if isinstance(value, str) else " ".join(str(value).split())


def _call(callee: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> str:
    parts = [*map(describe, args), *(f"{key}={describe(item)}" for key, item in keywords.items())]
    return f"{describe(callee)}({', '.join(parts)})"
