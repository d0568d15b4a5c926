"""Reading ``net_arch``."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Union

LSTM = "lstm"
_EXAMPLE = "such as [128, dict(pi=[64], vf=[64, 64])]"


class Architecture(NamedTuple):
    """Layer widths: those that both heads share, where ``"lstm"`` may stand, and then those of each head."""

    shared: list[Union[int, str]]
    pi: list[int]
    vf: list[int]


def parse_net_arch(net_arch: Any, recurrent: bool) -> Architecture:
    """Check and split a list of shared widths that may end in a dict of the two heads' own."""
    if isinstance(net_arch, Mapping):
        raise ValueError(f"net_arch must be a list. Put Stable Baselines3's form into one: net_arch=[{net_arch!r}].")
    if not _is_list(net_arch):
        raise ValueError(f"net_arch must be a list, {_EXAMPLE}, not {net_arch!r}.")
    shared, heads = [], {}
    for entry in net_arch:
        if isinstance(entry, Mapping):  # whatever follows the heads is ignored, as it always was
            heads = entry
            break
        shared.append(LSTM if recurrent and isinstance(entry, str) and entry == LSTM else _width(entry, net_arch))
    if recurrent and shared.count(LSTM) != 1:
        raise ValueError(f"A recurrent net_arch has 'lstm' once among its shared layers, but {net_arch!r} does not.")
    towers = [heads.get(name, []) for name in ("pi", "vf")]
    if not all(map(_is_list, towers)):
        raise ValueError(f"In net_arch, pi and vf are lists of widths, {_EXAMPLE}, but it is {net_arch!r}.")
    return Architecture(shared, *([_width(entry, net_arch) for entry in tower] for tower in towers))


def _is_list(value: Any) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str)


def _width(entry: Any, net_arch: Any) -> int:
    if not isinstance(entry, numbers.Integral) or entry < 1:
        raise ValueError(f"{entry!r} in net_arch={net_arch!r} is not a width. Write a list, {_EXAMPLE}.")
    return int(entry)
