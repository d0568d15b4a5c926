"""Naming the arrays of files from before release 2.6, which stored a bare list."""

from collections.abc import Iterator, Mapping

import numpy as np


def name_arrays(
    arrays: list[np.ndarray], expected: Mapping[str, tuple[int, ...]], source: str
) -> dict[str, np.ndarray]:
    """Match a stored list with a model's parameters.

    :param expected: the model's names and shapes, in the order of release 2.10.2.
    :param source: what messages call the file.
    :return: the arrays by name. Names that the file's release did not save are left out.
    """
    shapes = [array.shape for array in arrays]
    orders = list(_orders(list(expected)))
    for order in orders:
        if shapes == [tuple(expected[name]) for name in order]:
            named = dict(reversed(list(zip(order, arrays, strict=True))))
            return {name: named[name] for name in expected if name in named}
    order = next((order for order in orders if len(order) == len(arrays)), None)
    if order is None:
        problem = f"it holds {len(arrays)} arrays and the model has {len(expected)}"
    else:
        name, shape = next(pair for pair in zip(order, shapes, strict=True) if tuple(expected[pair[0]]) != pair[1])
        problem = f"{name} has the shape {shape} in the file and {tuple(expected[name])} in the model"
    raise ValueError(
        f"{source} does not fit the model: {problem}. Use the policy, policy_kwargs and spaces it was trained with."
    )


def _orders(names: list[str]) -> Iterator[list[str]]:
    """Each order in which some release listed these parameters."""
    yield names
    statistics = [name for name in names if name.startswith("input/")]
    weights = [name for name in names if not name.startswith("input/")]
    yield weights + weights + statistics  # SAC and DDPG listed the weights twice
    if statistics:  # DDPG saved none before 2.5
        yield weights
        yield weights + weights
    online = [name for name in weights if not name.startswith("target/")]
    if online != weights:  # the first releases of DDPG and SAC saved no target networks
        yield online
    adversary = [name for name in weights if name.startswith("adversary/")]
    if adversary:
        policy = [name for name in weights if name not in adversary]
        yield adversary + policy + adversary
        yield adversary + policy
