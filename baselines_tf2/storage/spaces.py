"""Gymnasium spaces as a kind and plain fields. The fields have the names of gym's attributes."""

import math
from collections.abc import Mapping
from typing import Any, Optional

import numpy as np
from gymnasium import spaces

from baselines_tf2.storage.limits import MAX_SPACE_SIZE, LimitError

_FIELDS = {
    "Box": ("low", "high"),
    "Discrete": ("n", "start"),
    "MultiDiscrete": ("nvec", "start"),
    "MultiBinary": ("n",),
    "Dict": ("spaces",),
    "Tuple": ("spaces",),
}
KINDS = tuple(_FIELDS)


def space_kind(value: Any) -> Optional[str]:
    """The name of the storable kind of space that a value is, if any."""
    if not isinstance(value, spaces.Space):
        return None
    return next((kind for kind in KINDS if isinstance(value, getattr(spaces, kind))), None)


def space_fields(space: spaces.Space, kind: str) -> dict[str, Any]:
    """What ``build_space`` needs to build an equal space."""
    return {name: getattr(space, name) for name in _FIELDS[kind]}


def build_space(kind: str, fields: Mapping[str, Any]) -> spaces.Space:
    """Build a space from ``space_fields`` or from the attributes of a pickled gym space."""
    if kind == "Box":
        return _box(fields)
    if kind == "Discrete":
        _check_size(int(fields["n"]))
        dtype = fields["n"].dtype if "start" in fields and isinstance(fields["n"], np.integer) else np.int64
        options = {} if dtype == np.int64 else {"dtype": dtype}
        return spaces.Discrete(int(fields["n"]), start=int(fields.get("start", 0)), **options)
    if kind == "MultiDiscrete":
        nvec = np.asarray(fields["nvec"])
        _check_size(nvec.sum(dtype=np.float64))
        return spaces.MultiDiscrete(nvec, nvec.dtype if "start" in fields else np.int64, start=fields.get("start"))
    if kind == "MultiBinary":
        _check_size(math.prod(np.asarray(fields["n"], np.float64).ravel().tolist()))
        return spaces.MultiBinary(fields["n"])
    if kind == "Dict":
        return spaces.Dict(list(fields["spaces"].items()))
    if kind == "Tuple":
        return spaces.Tuple(fields["spaces"])
    raise ValueError(f"{kind} is not a kind of space")


def _box(fields: Mapping[str, Any]) -> spaces.Box:
    low, high = np.asarray(fields["low"]), np.asarray(fields["high"])
    dtype = fields.get("dtype", low.dtype)
    if low.shape != high.shape or not isinstance(dtype, np.dtype):
        raise ValueError("the bounds of a Box do not match")
    with np.errstate(all="ignore"):
        low, high = low.astype(dtype), high.astype(dtype)
    # gym accepted bounds in the wrong order, which gymnasium's constructor refuses. Actions were scaled by them.
    box = spaces.Box(np.asarray(np.minimum(low, high)), np.asarray(np.maximum(low, high)), dtype=dtype)
    box.low, box.high = low, high
    return box


def _check_size(size: float) -> None:
    if not size <= MAX_SPACE_SIZE:
        raise LimitError(f"a space is larger than the limit of {MAX_SPACE_SIZE:,} values")
