"""The infos of a step: copies of them, and those of a large batch, which are built only when read."""

import copy
import types
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Optional

import numpy as np

from baselines_tf2.envs.env_layers import TRUNCATED, is_env
from baselines_tf2.envs.vec_env.util import TERMINAL, take

_IMMUTABLE = frozenset({bool, int, float, str, bytes, type(None), np.bool_, np.int32, np.int64, np.float32, np.float64})
# An array of up to this many bytes is copied in about the time that it takes to call a function.
_SMALL = 2**16
_COPYING = ("__new__", "__copy__", "__deepcopy__", "__reduce__", "__reduce_ex__", "__getstate__", "__slots__")


def pass_info(info: Mapping[str, Any]) -> dict[str, Any]:
    """A dict of its own, with copies of the small arrays. All other values are the environment's own objects."""
    passed: Any = info.copy() if type(info) is dict else copy.copy(info) if isinstance(info, dict) else dict(info)
    array = np.ndarray
    for key, value in info.items():
        if type(value) is array and value.nbytes <= _SMALL:
            passed[key] = value.copy()
    return passed


def copy_info(info: Mapping[str, Any]) -> dict[str, Any]:
    """A copy that the environment's later steps cannot change. Handles, such as locks and files, are passed on."""
    return _snapshot(info if isinstance(info, dict) else dict(info), {})


def _snapshot(value: Any, done: dict[int, Any]) -> Any:
    """Containers are taken apart here, so that a handle in one does not keep its neighbours from being copied."""
    kind = type(value)
    if kind in _IMMUTABLE:
        return value
    if id(value) in done:
        return done[id(value)]
    if kind is np.ndarray and value.dtype.kind != "O":
        return value.copy()
    if kind is tuple:
        return tuple(_snapshot(part, done) for part in value)
    if kind in (list, dict):  # A long history is made of these, and most of its parts need no call.
        kept = done[id(value)] = value.copy()
        if not _IMMUTABLE.issuperset(map(type, value if kind is list else value.values())):
            for key, part in enumerate(value) if kind is list else value.items():
                kept[key] = _snapshot(part, done)
        return kept
    # A copy's end would close what the original has open, and the copy of a method would take its whole object along.
    if hasattr(kind, "__del__") or callable(value) or is_env(value):
        return value
    try:
        if _is_record(value):
            kept = done[id(value)] = copy.copy(value)
            vars(kept).update({name: _snapshot(part, done) for name, part in vars(value).items()})
            return kept
        if not (isinstance(value, (dict, list)) or kind is np.ndarray):
            return copy.deepcopy(value)
        kept = done[id(value)] = copy.copy(value)
        walk = np.ndenumerate if kind is np.ndarray else enumerate
        for key, part in value.items() if isinstance(value, dict) else walk(value):
            kept[key] = _snapshot(part, done)
        return kept
    except Exception:  # Each library refuses to be copied with an error of its own.
        return value


def _is_record(value: Any) -> bool:
    """Whether an object is no more than its attributes, and has no say in how it is copied."""
    kind = type(value)
    plain = all(getattr(kind, name, None) is getattr(object, name, None) for name in _COPYING)
    return kind is types.SimpleNamespace or (plain and hasattr(value, "__dict__"))


class Ends(NamedTuple):
    """What the infos of one step say about the ends of episodes, as batches with a row for each member."""

    dones: np.ndarray
    truncated: np.ndarray
    observations: Any  # the last of the episode, where done
    monitored: bool = False  # whether the infos can also hold a Monitor's ``episode``


class LazyInfos(Sequence):
    """The infos of one step, each built by ``build(index)`` when first read. Changes made to one are kept.

    :param ends: adds ``terminal_observation`` and ``TimeLimit.truncated`` to the infos of members that are done.
    """

    def __init__(
        self, count: int, build: Callable[[int], dict[str, Any]] = lambda _: {}, ends: Optional[Ends] = None
    ) -> None:
        self.ends = ends
        self._indices = range(count)
        self._build = build
        self._built: dict[int, dict[str, Any]] = {}

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in self._indices[index]]
        index = self._indices[index]
        if index not in self._built:
            info = self._built[index] = self._build(index)
            if self.ends is not None and self.ends.dones[index]:
                info[TERMINAL], info[TRUNCATED] = take(self.ends.observations, index), bool(self.ends.truncated[index])
        return self._built[index]

    def __setitem__(self, index: int, info: dict[str, Any]) -> None:
        self._built[self._indices[index]] = info

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(self.__getitem__, self._indices)

    def __repr__(self) -> str:
        return repr(list(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def unread_ends(infos: Sequence[dict[str, Any]]) -> Optional[Ends]:
    """The ends as batches, which spare a loop over the infos. None without them, or if an info may have changed."""
    return infos.ends if isinstance(infos, LazyInfos) and not infos._built else None
