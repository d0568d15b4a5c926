"""Observations of Dict and Tuple spaces, which may be nested. A *path* names a leaf, as in ``"arm/0/angles"``."""

from collections.abc import Callable, Mapping
from typing import Any

from gymnasium import spaces

#: The leaves that a network can take.
ENCODED = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)


def is_nest(space: Any) -> bool:
    """Whether a space is made of others."""
    return isinstance(space, (spaces.Dict, spaces.Tuple))


def child_path(path: str, key: Any) -> str:
    """The path of a nest's part."""
    return f"{path}/{key}" if path else str(key)


def leaves(space: spaces.Space, path: str = "") -> dict[str, spaces.Space]:
    """The spaces that are no nests, by path and in the order of :func:`map_leaves`. A plain space has the path ""."""
    if not is_nest(space):
        return {path: space}
    children = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
    found: dict[str, spaces.Space] = {}
    for key, child in children:
        for name, leaf in leaves(child, child_path(path, key)).items():
            if name in found:
                raise ValueError(f"Two parts of the observation space have the path {name!r}. Rename one of them.")
            found[name] = leaf
    return found


def map_leaves(function: Callable[..., Any], space: spaces.Space, *nests: Any) -> Any:
    """Apply ``function(leaf_space, *leaves)`` throughout a Dict or Tuple space, and give a nest of the same form."""
    if isinstance(space, spaces.Dict):
        return {key: map_leaves(function, x, *(nest[key] for nest in nests)) for key, x in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(map_leaves(function, x, *(nest[index] for nest in nests)) for index, x in enumerate(space))
    return function(space, *nests)


def map_paths(function: Callable[..., Any], space: spaces.Space, *nests: Any, path: str = "") -> Any:
    """As :func:`map_leaves`, but ``function(path, *leaves)`` gets each leaf's path in place of its space."""
    if not is_nest(space):
        return function(path, *nests)
    is_dict = isinstance(space, spaces.Dict)
    parts = {
        key: map_paths(function, child, *[nest[key] for nest in nests], path=child_path(path, key))
        for key, child in (space.items() if is_dict else enumerate(space))
    }
    return parts if is_dict else tuple(parts.values())


def by_path(space: spaces.Space, nest: Any) -> dict[str, Any]:
    """The leaves of an observation or a batch, by path."""
    found: dict[str, Any] = {}
    map_paths(found.__setitem__, space, nest)
    return found


def with_leaves(space: Any, changed: Mapping[str, spaces.Space], path: str = "") -> Any:
    """A space of the same form and order, with other leaves at these paths."""
    if isinstance(space, spaces.Dict):  # Pairs keep their order, where a mapping would be sorted.
        return spaces.Dict([(key, with_leaves(x, changed, child_path(path, key))) for key, x in space.items()])
    if isinstance(space, spaces.Tuple):
        return spaces.Tuple([with_leaves(x, changed, child_path(path, index)) for index, x in enumerate(space)])
    return changed.get(path, space)
