"""Which envs may live in one process.

State that belongs to a process, such as a simulator's connection or a module's variable, cannot be seen from outside.
Two envs that mix theirs up give wrong results and no error. So an env counts as needing a process of its own, unless it
is known or declared not to.
"""

import os
from typing import Any

from baselines_tf2._overrides import replaced
from baselines_tf2.envs.env_layers import layers

# The packages whose envs and wrappers keep all their state in the object.
_SELF_CONTAINED = ("baselines_tf2.", "gymnasium.", "ale_py.")


def usable_cores() -> int:
    """The number of cores on which this process may run."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def shares_process(env: Any) -> bool:
    """Whether every layer of an env can do without a process of its own."""
    return all(map(_is_self_contained, layers(env)))


def _is_self_contained(layer: Any) -> bool:
    attributes = getattr(layer, "__dict__", {})
    declared = attributes.get("shares_process", getattr(type(layer), "shares_process", None))  # not an inner layer's
    if declared is not None:
        return bool(declared)
    code = [type(layer), *filter(callable, attributes.values())]  # such as the function of a TransformReward
    return (
        all((getattr(each, "__module__", None) or "").startswith((*_SELF_CONTAINED, "numpy")) for each in code)
        and not replaced(layer, "reset", "step", homes=_SELF_CONTAINED)
        and attributes.get("render_mode") != "human"  # pygame has one window for a process
    )
