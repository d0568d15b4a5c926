"""A Dict or Tuple observation, or any with its action mask, as one flat row.

Rollouts, replay buffers and compiled calls then handle it as they do any array, and only networks see its parts.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Optional

import numpy as np
from gymnasium import spaces

from baselines_tf2.engine.backend import tf
from baselines_tf2.envs.nests import ENCODED, leaves, map_leaves

_EXACT_INTEGERS = 2**24


def in_order(space: spaces.Space, nest: Any) -> list[Any]:
    """The leaves of a nest, in the order of its space's."""
    if type(space) is spaces.Dict and not any(
        isinstance(x, (spaces.Dict, spaces.Tuple)) for x in space.spaces.values()
    ):
        return [nest[key] for key in space.spaces]
    found = []
    map_leaves(lambda _, leaf: found.append(leaf), space, nest)
    return found


class _Slot(NamedTuple):
    path: str
    space: spaces.Space
    size: int
    is_bytes: bool

    @property
    def is_category(self) -> bool:
        return isinstance(self.space, (spaces.Discrete, spaces.MultiDiscrete))


class Packing:
    """Rows of float32. If there are images, rows of bytes, in which all other leaves take four bytes a number.

    :param mask_size: the width of the action mask at the end of each row, or 0.
    """

    def __init__(self, space: spaces.Space, mask_size: int = 0) -> None:
        self.space, self.mask_size = space, mask_size
        found = leaves(space)
        for path, leaf in found.items():
            _check_leaf(path, leaf)
        has_bytes = any(leaf.dtype == np.uint8 and len(leaf.shape) > 1 for leaf in found.values())
        self.dtype = np.dtype(np.uint8 if has_bytes else np.float32)
        self._slots = [
            _Slot(path, x, math.prod(x.shape), has_bytes and x.dtype == np.uint8) for path, x in found.items()
        ]
        self._widths = [slot.size * (4 if has_bytes and not slot.is_bytes else 1) for slot in self._slots]
        self._stops = np.cumsum(self._widths).tolist()
        self.shape = (self._stops[-1] + mask_size,)

    def nest(self, values: Sequence[Any]) -> Any:
        """Leaves in the order of :func:`in_order`, in the form of the space."""
        remaining = iter(values)
        return map_leaves(lambda _: next(remaining), self.space)

    # Arrays

    def pack(self, observations: Any, masks: Optional[np.ndarray] = None) -> np.ndarray:
        """A batch as rows. Nothing is checked. Without ``masks`` every action is allowed."""
        columns = [
            np.asarray(x).reshape(-1, slot.size)
            for slot, x in zip(self._slots, in_order(self.space, observations), strict=True)
        ]
        if self.dtype == np.uint8:
            pairs = zip(self._slots, columns, strict=True)
            columns = [x if slot.is_bytes else np.ascontiguousarray(x, np.float32).view(np.uint8) for slot, x in pairs]
        if self.mask_size:
            columns.append(np.ones((len(columns[0]), self.mask_size), bool) if masks is None else masks)
        return np.concatenate(columns, axis=1, dtype=self.dtype, casting="unsafe")

    def unpack(self, rows: np.ndarray) -> tuple[Any, np.ndarray]:
        """The observations and the masks of one row, or of rows along any leading axes."""
        *pieces, masks = np.split(rows, self._stops, axis=-1)
        values = []
        for slot, piece in zip(self._slots, pieces, strict=True):
            piece = piece if slot.is_bytes else np.ascontiguousarray(piece).view(np.float32)
            piece = piece.reshape((*rows.shape[:-1], *slot.space.shape))
            values.append(piece.astype(slot.space.dtype) if slot.is_category else piece)
        return self.nest(values), masks > 0

    def checked(self, observations: Any) -> tuple[Any, bool]:
        """A user's observation or batch as a batch of arrays, and whether it was one."""
        try:
            arrays = [np.asarray(x) for x in in_order(self.space, observations)]
        except (LookupError, TypeError) as error:
            paths = ", ".join(slot.path for slot in self._slots)
            raise ValueError(
                f"An observation of this model has the parts {paths}, but this one lacks some: {error}"
            ) from None
        batches = {x.shape[: x.ndim - len(slot.space.shape)] for slot, x in zip(self._slots, arrays, strict=True)}
        for slot, array in zip(self._slots, arrays, strict=True):
            if slot.space.shape not in (array.shape, array.shape[1:]) or len(batches) > 1:
                shapes = ", ".join(f"{x.path or 'shape'} {y.shape}" for x, y in zip(self._slots, arrays, strict=True))
                wanted = ", ".join(f"{x.path or 'shape'} {x.space.shape}" for x in self._slots)
                raise ValueError(f"Unexpected observation: {shapes}. The model takes {wanted}, or a batch of each.")
        return self.nest(arrays), batches != {()}

    def rows(self, observations: Any) -> np.ndarray:
        """A batch of observations as rows, unless it has been packed."""
        if isinstance(observations, np.ndarray) and observations.shape[1:] == self.shape:
            return observations.astype(self.dtype, copy=False)
        return self.pack(self.checked(observations)[0])

    # Tensors

    def split(self, rows: tf.Tensor) -> tuple[Any, Optional[tf.Tensor]]:
        """:meth:`unpack` for a batch of rows in a graph. The masks are None if there are none."""
        if not tf.is_tensor(rows) or rows.shape[1:] != self.shape:
            raise ValueError("A TF1 graph cannot feed a policy with Dict or Tuple observations or with action masks.")
        values = []
        for slot, start, stop in zip(self._slots, [0, *self._stops], self._stops, strict=False):
            piece = rows[:, start:stop]
            if self.dtype == np.uint8 and not slot.is_bytes:
                piece = tf.bitcast(tf.reshape(piece, [-1, slot.size, 4]), tf.float32)
            piece = piece if slot.space.shape == (slot.size,) else tf.reshape(piece, [-1, *slot.space.shape])
            values.append(tf.cast(piece, tf.int32) if slot.is_category else piece)
        return self.nest(values), rows[:, self._stops[-1] :] > 0 if self.mask_size else None

    def split_transitions(self, batch: Mapping[str, tf.Tensor]) -> dict[str, Any]:
        """A replayed batch with its observations in their parts, and any ``action_masks`` and ``next_action_masks``."""
        batch = dict(batch)
        for prefix in ("", "next_"):
            batch[f"{prefix}observations"], masks = self.split(batch[f"{prefix}observations"])
            batch |= {} if masks is None else {f"{prefix}action_masks": masks}
        return batch


def _check_leaf(path: str, leaf: spaces.Space) -> None:
    if not isinstance(leaf, ENCODED):
        raise NotImplementedError(
            f"The observation's part {path!r} is a {type(leaf).__name__}, which no network can take as it is. Leave it "
            "out with gymnasium.wrappers.FilterObservation, or turn it into numbers with TransformObservation."
        )
    if isinstance(leaf, spaces.Discrete) and abs(int(leaf.start)) + leaf.n > _EXACT_INTEGERS:
        raise ValueError(f"The observation's part {path!r} has too many values for a one-hot row. Give it as a Box.")
