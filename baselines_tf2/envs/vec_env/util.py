"""Batches of observations, which may be dicts or tuples of arrays."""

import copy
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, MappingView, Sequence, Set
from typing import Any, Optional

import numpy as np
from gymnasium import spaces

from baselines_tf2.envs.casts import Caster
from baselines_tf2.envs.nests import child_path
from baselines_tf2.envs.spaces import to_gymnasium

TERMINAL = "terminal_observation"


def member_indices(indices: Any, count: int) -> list[int]:
    """The members chosen by None (all), an index, several indices or a mask."""
    if indices is None:
        return list(range(count))
    chosen = np.atleast_1d(list(indices) if isinstance(indices, (Iterator, MappingView, Mapping, Set)) else indices)
    if chosen.dtype == bool and chosen.shape == (count,):
        return np.flatnonzero(chosen).tolist()
    chosen = chosen.ravel()
    if chosen.size and (chosen.dtype.kind not in "iu" or not -count <= chosen.min() <= chosen.max() < count):
        raise IndexError(
            f"{indices!r} does not choose among {count} members. Give indices from 0 to "
            f"{count - 1}, or one bool for each member."
        )
    return (chosen % count).tolist()


def observation_caster() -> Caster:
    """The caster between an env's observations and the batch that has its space's dtypes."""
    return Caster(
        "The environment's observations",
        "That is the dtype of its observation_space. Give the space one that holds the values, such as np.float32.",
    )


def empty_batch(space: spaces.Space, count: int) -> Any:
    """A batch of zeros, with the space's dtypes."""
    if isinstance(space, spaces.Dict):
        return OrderedDict((key, empty_batch(part, count)) for key, part in space.spaces.items())
    if isinstance(space, spaces.Tuple):
        return tuple(empty_batch(part, count) for part in space.spaces)
    return np.empty(count, object) if space.shape is None else np.zeros((count, *space.shape), space.dtype)


def write_observation(batch: Any, index: int, observation: Any, caster: Caster, path: str = "") -> None:
    """Copy one member's observation into its row. Spare axes of length 1 and broadcasting are both allowed."""
    if type(batch) is not np.ndarray:
        for key in keys_of(batch):
            write_observation(batch[key], index, parts_at([observation], key, path)[0], caster, child_path(path, key))
    elif type(observation) is np.ndarray and observation.dtype == batch.dtype and observation.shape == batch.shape[1:]:
        batch[index] = observation
    elif batch.dtype == object:
        batch[index] = copy.deepcopy(observation)
    else:
        try:
            batch[index, ...] = () if observation is None else caster(observation, batch.dtype)  # None would be NaN.
        except (ValueError, TypeError) as error:
            raise ValueError(
                f"The environment returned an observation that does not fit its observation_space, which asks for "
                f"{batch.dtype} of shape {batch.shape[1:]}{f' at {path!r}' if path else ''}: {observation!r:.200}. "
                "Correct one or the other; check_env(env) finds such mistakes."
            ) from error


def write_observations(batch: Any, observations: Sequence[Any], caster: Caster, path: str = "") -> None:
    """Copy each member's observation into its row."""
    if type(batch) is not np.ndarray:
        for key in keys_of(batch):
            write_observations(batch[key], parts_at(observations, key, path), caster, child_path(path, key))
        return
    try:
        rows = np.array(observations) if batch.dtype.kind != "O" else None
    except ValueError:  # They differ in shape.
        rows = None
    if rows is not None and rows.shape == batch.shape and rows.dtype.kind in "biuf":
        batch[...] = rows if rows.dtype == batch.dtype else caster(rows, batch.dtype)
        return
    for index, observation in enumerate(observations):
        write_observation(batch, index, observation, caster, path)


def keys_of(nest: Any) -> Any:
    """The keys of a dict, or the positions of a tuple."""
    return nest if isinstance(nest, (dict, Mapping)) else range(len(nest))


def parts_at(observations: Sequence[Any], key: Any, path: str = "") -> list[Any]:
    """One part of each observation, where the observations are the nests at ``path``."""
    try:
        return [observation[key] for observation in observations]
    except (LookupError, TypeError) as error:
        raise ValueError(
            f"The environment returned an observation without {child_path(path, key)!r}, which its observation_space "
            "has. Correct one or the other; check_env(env) finds such mistakes."
        ) from error


def detached(observation: Any) -> Any:
    """A Dict or Tuple observation with copies of its arrays, which the env may go on to overwrite."""
    if isinstance(observation, dict):
        return {key: x.copy() if type(x) is np.ndarray else detached(x) for key, x in observation.items()}
    if type(observation) in (tuple, list):
        return type(observation)([x.copy() if type(x) is np.ndarray else detached(x) for x in observation])
    return observation


def stack_observations(space: spaces.Space, observations: Sequence[Any], caster: Optional[Caster] = None) -> Any:
    """Copy the members' observations into a new batch, with the space's dtypes."""
    batch = empty_batch(space, len(observations))
    write_observations(batch, observations, caster or observation_caster())
    return batch


def copy_batch(batch: Any) -> Any:
    """A batch that shares no array with this one."""
    if type(batch) is np.ndarray:
        return batch.copy()
    if type(batch) is OrderedDict:  # Several times faster than the general way.
        copied = batch.copy()
        for key, part in batch.items():
            copied[key] = copy_batch(part)
        return copied
    return map_arrays(np.array, batch)


def map_arrays(function: Callable[..., Any], batch: Any, *others: Any) -> Any:
    """Apply a function to each array of a batch, together with the matching arrays of other batches."""
    if type(batch) is np.ndarray:
        return function(batch, *others)
    if isinstance(batch, Mapping):
        return OrderedDict((key, map_arrays(function, batch[key], *(other[key] for other in others))) for key in batch)
    if isinstance(batch, tuple):
        return tuple(map_arrays(function, *parts) for parts in zip(batch, *others, strict=True))
    return function(batch, *others)


def take(batch: Any, index: Any) -> Any:
    """A copy of one member's observation, or of the batch of a list of members."""
    return map_arrays(lambda array: copy.copy(array[index]), batch)


def put(batch: Any, index: Any, rows: Any) -> Any:
    """A copy of a batch in which the chosen members have other observations."""

    def replace(array: np.ndarray, new: np.ndarray) -> np.ndarray:
        array = np.array(array)
        array[index] = new
        return array

    return map_arrays(replace, batch, rows)


def obs_space_info(obs_space: Any) -> tuple[list[Any], dict[Any, Any], dict[Any, Any]]:
    """The keys of a space's parts, and their shapes and dtypes by key. A simple space has the one key None."""
    space = to_gymnasium(obs_space)
    if isinstance(space, spaces.Dict):
        parts = dict(space.spaces)
    else:
        parts = dict(enumerate(space.spaces)) if isinstance(space, spaces.Tuple) else {None: space}
    return (
        list(parts),
        {key: part.shape for key, part in parts.items()},
        {key: part.dtype for key, part in parts.items()},
    )


def copy_obs_dict(obs: Mapping[Any, np.ndarray]) -> OrderedDict:
    """Copy a dict of arrays, the arrays too."""
    return copy_batch(obs)


def dict_to_obs(space: Any, obs_dict: Mapping[Any, np.ndarray]) -> Any:
    """Turn arrays held under the keys of :func:`obs_space_info` into the form that the space describes."""
    space = to_gymnasium(space)
    if isinstance(space, spaces.Dict):
        return obs_dict
    return tuple(obs_dict[key] for key in range(len(space))) if isinstance(space, spaces.Tuple) else obs_dict[None]
