"""The observations of a SubprocVecEnv's step, in memory that its workers write and its owner reads."""

import math
import mmap
import os
from multiprocessing.connection import Connection
from typing import Any, Optional

import numpy as np
from gymnasium import spaces

from baselines_tf2.envs.nests import leaves, map_paths
from baselines_tf2.envs.vec_env.util import keys_of

#: Stands in a message for an observation, or a part of one, that is in the shared memory.
SHARED = ...
_CACHE_LINE = 64


def open_memory() -> Optional[Connection]:
    """An empty file in memory, or None where the system has none.

    It has no name, so it ends with the last process that holds it, however that ends. As a Connection, it reaches
    workers by every start method.
    """
    return Connection(os.memfd_create("observations")) if hasattr(os, "memfd_create") else None


def map_batch(memory: Optional[Connection], space: spaces.Space, count: int) -> Any:
    """A batch whose arrays lie in the memory. A part of no fixed shape is None, as all are without memory."""
    if memory is None:
        return None
    parts, offsets, size = leaves(space), {}, 0
    for path, leaf in parts.items():
        if leaf.shape is not None and leaf.dtype is not None and leaf.dtype.kind in "biuf":
            offsets[path] = size
            size += (count * math.prod(leaf.shape) * leaf.dtype.itemsize // _CACHE_LINE + 1) * _CACHE_LINE
    if not offsets:
        return None
    if os.fstat(memory.fileno()).st_size < size:
        os.ftruncate(memory.fileno(), size)
    buffer = mmap.mmap(memory.fileno(), size)

    def array(path: str) -> Optional[np.ndarray]:
        leaf: Any = parts[path]
        return np.ndarray((count, *leaf.shape), leaf.dtype, buffer, offsets[path]) if path in offsets else None

    return map_paths(array, space)


def deposit(batch: Any, index: int, observation: Any) -> Any:
    """Write what has exactly the batch's type and shape, and return the rest, for the owner to cast or to refuse."""
    if batch is None:
        return observation
    if type(batch) is np.ndarray:
        values = np.asarray(observation) if hasattr(observation, "__array__") or type(observation) is int else None
        if values is None or values.dtype != batch.dtype or values.shape != batch.shape[1:]:
            return observation
        batch[index] = values
        return SHARED
    try:
        rest = {key: deposit(batch[key], index, observation[key]) for key in keys_of(batch)}
    except (LookupError, TypeError):
        return observation
    return SHARED if all(part is SHARED for part in rest.values()) else _Rest(rest)


class _Rest(dict):
    """The parts of a nest, of which some may be in the shared memory."""


def withdraw(batch: Any, index: int, rest: Any) -> Any:
    """The observation of which :func:`deposit` returned this rest. Its arrays are views of the batch."""
    if rest is SHARED and type(batch) is np.ndarray:
        return batch[index]
    if rest is SHARED or type(rest) is _Rest:
        return {key: withdraw(batch[key], index, rest if rest is SHARED else rest[key]) for key in keys_of(batch)}
    return rest
