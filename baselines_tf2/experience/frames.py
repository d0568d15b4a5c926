"""Large observations in a replay buffer, cut into frames of which equal ones are held once.

A frame is a ``bytes`` object, and a slot refers to its frames, so Python frees a frame with the last slot that has it.
Frames are matched by their content. Nothing is assumed about the order of envs, the ends of episodes or the way of
stacking, so every observation comes back bit for bit.
"""

import copy
import itertools
import math
from collections.abc import Mapping
from typing import Any, Optional

import numpy as np

from baselines_tf2.storage.arrays import Joined, numeric_dtype

#: From this many bytes on, an observation repays the search for its frames.
_LARGE = 4096
_SMALLEST_FRAME = 512
_DEEPEST_STACK = 16
#: A frame is recognised for at least so many observations, which is two for each env and step.
_WINDOW = 2**15
_BYTES_PER_PIECE = 2**23


class FramePool:
    """The frames of the latest observations of a buffer of ``size`` transitions."""

    def __init__(self, size: int) -> None:
        self._window, self._count = min(size, _WINDOW), 0  # both generations together never outlast the slots
        self._young: dict[bytes, bytes] = {}
        self._old: dict[bytes, bytes] = {}

    def shared(self, frames: np.ndarray) -> list[bytes]:
        """The rows of one observation as bytes: where they have been seen lately, as those very objects."""
        self._count += 1
        if self._count % self._window == 0:
            self._young, self._old = {}, self._young
        found = [self._young.get(x) or self._old.get(x, x) for x in (row.tobytes() for row in frames)]
        return [self._young.setdefault(frame, frame) for frame in found]


def _stacking(shape: tuple[int, ...], dtype: np.dtype) -> tuple[int, bool]:
    """Into how many frames an observation is cut, and whether along its last axis and not its first.

    Stored buffers are read by this rule, so it is a part of the file format.
    """
    most = math.prod(shape) * dtype.itemsize // _SMALLEST_FRAME
    if 1 < shape[0] <= min(_DEEPEST_STACK, most):
        return shape[0], False
    return (shape[-1], True) if 1 < shape[-1] <= min(3 * _DEEPEST_STACK, most, shape[0] - 1) else (1, False)


class FrameColumn:
    """Stands in for an array of observations, as far as a replay buffer uses one. ``np.asarray`` gives that array."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype, pool: FramePool) -> None:
        self.dtype, self.pool, self._shape = dtype, pool, shape
        depth, self._interleaved = _stacking(shape, dtype)
        #: ``[slots, frames]`` of ``bytes``.
        self.frames = np.empty((0, depth), object)

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the array."""
        return len(self), *self._shape

    def __len__(self) -> int:
        return len(self.frames)

    def __array__(self, dtype: Optional[np.dtype] = None, copy: Optional[bool] = None) -> np.ndarray:
        return np.asarray(self.take(np.arange(len(self))), dtype)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return self.holding(self.frames[index])
        return self.take(index) if np.ndim(index) else self.take([index])[0]

    def __setitem__(self, slots: Any, observations: Any) -> None:
        depth, frames = self.frames.shape[1], np.empty((len(observations), self.frames.shape[1]), object)
        for row, observation in zip(frames, observations, strict=True):
            planes = observation.reshape(-1, depth).T if self._interleaved else observation.reshape(depth, -1)
            row[:] = self.pool.shared(np.ascontiguousarray(planes, self.dtype))
        self.frames[slots] = frames

    def holding(self, frames: np.ndarray) -> "FrameColumn":
        """A column like this one, with other slots."""
        column = copy.copy(self)
        column.frames = frames
        return column

    def take(self, slots: Any, axis: int = 0) -> np.ndarray:
        """The observations in some slots, as a new array."""
        frames = self.frames.take(slots, axis)
        planes, shape = (
            np.frombuffer(bytearray().join(frames.ravel().tolist()), self.dtype),
            frames.shape[:-1] + self._shape,
        )
        if not self._interleaved:
            return planes.reshape(shape)
        observations, planes = np.empty(shape, self.dtype), planes.reshape(-1, shape[-1], *self._shape[:-1])
        for index in range(shape[-1]):  # three times as quick as a transposition
            observations.reshape(-1, *self._shape)[..., index] = planes[:, index]
        return observations


def grown(column: Any, used: int, rows: int, dtype: np.dtype) -> Any:
    """An array or a :class:`FrameColumn` with room for ``rows`` of a type, and with the first ``used`` as they were."""
    if isinstance(column, FrameColumn) and dtype == column.dtype:
        return column.holding(grown(column.frames, used, rows, column.frames.dtype))
    if isinstance(column, FrameColumn) and dtype.kind in "biuf":
        larger = grown(FrameColumn(column.shape[1:], dtype, column.pool), 0, rows, dtype)
    else:
        larger = np.empty((rows, *column.shape[1:]), dtype)
    larger[:used] = column[:used]
    return larger


def empty_column(like: Any, pool: Optional[FramePool]) -> Any:
    """No rows of a batch's shape and type: a :class:`FrameColumn` if they are large and have a pool, or an array."""
    shape, dtype = like.shape[1:], like.dtype
    if pool is not None and dtype.kind in "biuf" and math.prod(shape) * dtype.itemsize >= _LARGE:
        return FrameColumn(shape, dtype, pool)
    return np.empty((0, *shape), dtype)


def adopted(columns: list[Any], pool: FramePool) -> list[Any]:
    """The observations and next observations of a state, with their frames shared if they are large."""
    empty = [empty_column(column, pool) for column in columns]
    if not all(isinstance(column, FrameColumn) for column in empty):
        return columns
    if all(isinstance(column, FrameColumn) for column in columns):
        return [new.holding(old.frames) for new, old in zip(empty, columns, strict=True)]
    shared = [grown(column, 0, len(columns[0]), column.dtype) for column in empty]
    for slot in range(len(columns[0])):  # in turns, so that the pool sees a frame again while it knows it
        for new, old in zip(shared, columns, strict=True):
            new[slot : slot + 1] = old[slot : slot + 1]
    return shared


def joined(*columns: Any) -> Any:
    """Arrays, or columns of frames, one after another."""
    if isinstance(columns[0], FrameColumn):
        return columns[0].holding(np.concatenate([column.frames for column in columns]))
    return np.concatenate(columns)


def packed(state: Mapping[str, Any]) -> dict[str, Any]:
    """A buffer's state for a file. A :class:`FrameColumn` becomes the numbers of its frames among ``frames``."""
    columns, numbers = list(state["columns"]), {}
    for position, column in enumerate(columns):
        if isinstance(column, FrameColumn):
            found = (numbers.setdefault(frame, len(numbers)) for frame in column.frames.flat)
            rows = np.fromiter(found, np.int64, column.frames.size).reshape(column.frames.shape)
            columns[position] = {"numbers": rows, "shape": list(column.shape[1:]), "dtype": column.dtype.str}
    pieces = []
    for size, group in itertools.groupby(numbers, len):
        while piece := list(itertools.islice(group, max(_BYTES_PER_PIECE // size, 1))):
            pieces.append(Joined(piece))
    return {**state, "columns": columns, "frames": pieces} if pieces else dict(state)


def unpacked(state: Mapping[str, Any]) -> Mapping[str, Any]:
    """Undo :func:`packed` for a state that has been read. It gives up its frames, so they are in memory once."""
    if "frames" not in state:
        return state
    pieces, frames = state["frames"], []
    while pieces:
        frames += (row.tobytes() for row in pieces.pop(0))
    table, sizes, columns = np.array(frames, object), np.array(list(map(len, frames))), state["columns"]
    for position, stored in enumerate(columns):
        if isinstance(stored, Mapping):
            column = FrameColumn(tuple(stored["shape"]), numeric_dtype(stored["dtype"]), FramePool(1))
            numbers, depth = stored["numbers"], column.frames.shape[1]
            size = math.prod(stored["shape"]) * column.dtype.itemsize // depth
            if numbers.shape[1:] != (depth,) or np.any(sizes[numbers] != size):
                raise ValueError("A replay buffer's frames do not add up to its observations.")
            columns[position] = column.holding(table[numbers])
    return state
