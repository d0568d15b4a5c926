"""Stored values as JSON. What JSON lacks becomes an object whose ``":kind:"`` entry says what it is."""

import base64
import json
import math
from collections import deque
from collections.abc import Callable
from typing import Any, Optional

import numpy as np

from baselines_tf2.storage.arrays import Joined, array_from, is_numeric
from baselines_tf2.storage.limits import MAX_DEPTH, MAX_VALUES, Budget, LimitError
from baselines_tf2.storage.records import Record
from baselines_tf2.storage.spaces import build_space, space_fields, space_kind

KIND = ":kind:"
ALIGNMENT = 16
_RECORDS = {cls.__name__: cls for cls in Record.__subclasses__()}
_COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}


def parse_json(text: bytes) -> Any:
    """Parse a member of an archive, after a quick count of its values."""
    if text.count(b",") + text.count(b"[") + text.count(b"{") > 4 * MAX_VALUES:
        raise LimitError(f"it holds more than the limit of {MAX_VALUES:,} values")
    try:
        return json.loads(text)
    except RecursionError:
        raise LimitError(f"its values are nested deeper than the limit of {MAX_DEPTH}") from None


class Encoder:
    """Turns stored values into what ``json.dumps`` takes.

    :param inline: whether arrays go into the JSON. If not, they are collected in ``arrays``, each with its offset
        in the member that is to hold them.
    """

    def __init__(self, inline: bool = True) -> None:
        self.arrays: list[tuple[int, Any]] = []
        self._inline = inline
        self._end = 0
        self._budget = Budget()

    def encode(self, value: Any, depth: int = 0) -> Any:
        """Encode one value, or raise ``TypeError`` if it is not plain data."""
        self._budget.visit(depth)
        if is_numeric(value) or isinstance(value, Joined):
            return self._array(value)
        if value is None or isinstance(value, (bool, int, str)):
            return value
        if isinstance(value, float):
            return value if math.isfinite(value) else {KIND: "float", "value": str(value)}
        if isinstance(value, list):
            return [self.encode(item, depth + 1) for item in value]
        if isinstance(value, dict) and KIND not in value and all(isinstance(key, str) for key in value):
            return {key: self.encode(item, depth + 1) for key, item in value.items()}
        if isinstance(value, bytes):
            return {KIND: "bytes", "base64": base64.b64encode(value).decode()}
        kind, fields = _take_apart(value)
        return {KIND: kind, **{key: self.encode(item, depth + 1) for key, item in fields.items()}}

    def _array(self, value: Any) -> dict[str, Any]:
        kind = "scalar" if isinstance(value, np.generic) else "array"
        node = {KIND: kind, "dtype": value.dtype.str, "shape": list(value.shape)}
        if self._inline or kind == "scalar":
            return {**node, "base64": base64.b64encode(value.tobytes()).decode()}
        offset = self._end + -self._end % ALIGNMENT
        self.arrays.append((offset, value))
        self._end = offset + value.nbytes
        return {**node, "offset": offset, "size": value.nbytes}


def _take_apart(value: Any) -> tuple[str, dict[str, Any]]:
    if isinstance(value, Record):
        return type(value).__name__, vars(value)
    if isinstance(value, dict):
        return "dict", {"keys": list(value), "values": list(value.values())}
    if isinstance(value, deque):
        return "deque", {"items": list(value), "maxlen": value.maxlen}
    for kind, collection in _COLLECTIONS.items():
        if isinstance(value, collection):
            return kind, {"items": list(value)}
    kind = space_kind(value)
    if kind is not None:
        return "space", {"type": kind, **space_fields(value, kind)}
    raise TypeError(f"A value of type {type(value).__name__} is not plain data and cannot be stored: {value!r:.80}")


class Decoder:
    """The inverse of ``Encoder``.

    :param read: gives the bytes at an offset, and of a size, in the member that holds the arrays.
    """

    def __init__(self, read: Optional[Callable[[int, int], np.ndarray]] = None) -> None:
        self._read = read
        self._budget = Budget()

    def decode(self, node: Any, depth: int = 0) -> Any:
        """Decode one parsed JSON value."""
        self._budget.visit(depth)
        if isinstance(node, list):
            return [self.decode(item, depth + 1) for item in node]
        if not isinstance(node, dict):
            return node
        kind = node.get(KIND)
        if kind in ("array", "scalar"):
            array = array_from(self._bytes(node), node["dtype"], node["shape"])
            return array if kind == "array" else array[()]
        if kind == "float":
            return float(node["value"])
        if kind == "bytes":
            return base64.b64decode(node["base64"])
        fields = {key: self.decode(item, depth + 1) for key, item in node.items() if key != KIND}
        return fields if kind is None else _put_together(kind, fields)

    def _bytes(self, node: dict[str, Any]) -> Any:
        if "base64" in node:
            return bytearray(base64.b64decode(node["base64"]))
        if self._read is None:
            raise ValueError("its arrays are missing")
        return self._read(node["offset"], node["size"])


def _put_together(kind: str, fields: dict[str, Any]) -> Any:
    if kind in _RECORDS:
        return _RECORDS[kind](**fields)
    if kind in _COLLECTIONS:
        return _COLLECTIONS[kind](fields["items"])
    if kind == "dict":
        return dict(zip(fields["keys"], fields["values"], strict=True))
    if kind == "deque":
        return deque(fields["items"], fields["maxlen"])
    if kind == "space":
        return build_space(fields["type"], fields)
    raise ValueError(f"it holds a value of the unknown kind {kind!r:.40}")
