"""The infos of a step: copies of them, and those of a large batch, which are built only when read."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Optional

import numpy as np

from baselines_tf2.common.envs.env_layers import TRUNCATED
from baselines_tf2.common.vec_env.util import TERMINAL, take

_IMMUTABLE = frozenset({bool, int, float, str, bytes, type(None), np.bool_, np.int32, np.int64, np.float32, np.float64})


def copy_info(info: Mapping[str, Any]) -> dict[str, Any]:
    """A copy that the environment's later steps cannot change."""
    return {key: value if type(value) in _IMMUTABLE else copy.deepcopy(value) for key, value in info.items()}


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
