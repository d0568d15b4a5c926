"""Generators that draw, for each seed, the numbers that gym 0.17's drew."""

import hashlib
import secrets
from typing import Any, Optional, Union

import numpy as np

from baselines_tf2.migration.gym.error import Error


class RandomState(np.random.RandomState):
    """NumPy's old generator, plus the one method of the new one that gymnasium's envs and spaces miss in it."""

    def integers(self, low: Any, high: Any = None, size: Any = None, dtype: Any = int, endpoint: bool = False) -> Any:
        """As ``Generator.integers``."""
        if high is None:
            low, high = 0, low
        return self.randint(low, high + endpoint, size, dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (0,), self.get_state(legacy=False)


def create_seed(a: Union[int, str, None] = None, max_bytes: int = 8) -> int:
    """A seed of at most ``max_bytes``, from a number, a text, or else the operating system."""
    if a is None:
        return secrets.randbits(8 * max_bytes)
    if isinstance(a, str):
        return int.from_bytes((a.encode() + hashlib.sha512(a.encode()).digest())[:max_bytes], "little")
    return int(a) % (1 << 8 * max_bytes)


def hash_seed(seed: Optional[int] = None, max_bytes: int = 8) -> int:
    """Scramble a seed, so that neighbouring ones give unrelated streams."""
    text = str(create_seed(max_bytes=max_bytes) if seed is None else seed)
    return int.from_bytes(hashlib.sha512(text.encode()).digest()[:max_bytes], "little")


def np_random(seed: Optional[int] = None) -> tuple[RandomState, int]:
    """A new generator, and the seed that it has."""
    if seed is not None and not (isinstance(seed, (int, np.integer)) and seed >= 0):
        raise Error(f"A seed is None or an integer from 0 up, not {seed!r}")
    seed = create_seed(seed)
    high, low = divmod(hash_seed(seed), 2**32)
    return RandomState([low, high] if high else [low]), seed
