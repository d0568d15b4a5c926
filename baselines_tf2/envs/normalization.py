"""VecNormalize's arithmetic, for numbers, arrays and tensors alike."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Operations(NamedTuple):
    """The two functions that each kind of value has under names of its own."""

    sqrt: Callable[[Any], Any]
    clip: Callable[[Any, Any, Any], Any]


ARRAYS = Operations(np.sqrt, lambda values, low, high: np.minimum(np.maximum(values, low), high))  # clip is slower
#: Several times faster than an array of one entry.
NUMBERS = Operations(math.sqrt, lambda value, low, high: min(max(value, low), high))


def deviation(var: Any, epsilon: Any, operations: Operations = ARRAYS) -> Any:
    """What values of this variance are divided by."""
    return operations.sqrt(var + epsilon)


def scaled(values: Any, var: Any, epsilon: Any, limit: Any, operations: Operations = ARRAYS) -> Any:
    """Rewards, or observations less their mean, in units of the deviation and within the limit."""
    return operations.clip(values / deviation(var, epsilon, operations), -limit, limit)


def discounted(returns: Any, gamma: Any, rewards: Any) -> Any:
    """The running returns after one more step, whose variance scales the rewards."""
    return returns * gamma + rewards
