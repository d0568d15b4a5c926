"""Working with one environment, and the wrappers around it, without knowing which API it speaks."""

import inspect
import weakref
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Optional

import gymnasium
import numpy as np

TRUNCATED = "TimeLimit.truncated"
_ABSENT = object()
_SCALARS = (float, int, np.generic)


def is_env(value: Any) -> bool:
    """Whether this is an environment object, of any base class."""
    return not isinstance(value, type) and all(callable(getattr(value, name, None)) for name in ("step", "reset"))


def layers(env: Any) -> Iterator[Any]:
    """The wrappers from the outside in, then the environment itself."""
    while True:
        yield env
        inner = getattr(env, "__dict__", {}).get("env")
        if not is_env(inner) or getattr(env, "unwrapped", None) is env:
            return
        env = inner


def innermost(env: Any) -> Any:
    """The environment under all its wrappers."""
    return list(layers(env))[-1]


def get_attribute(env: Any, name: str, default: Any = _ABSENT) -> Any:
    """Read an attribute from the outermost layer that has it, as the wrappers of gym 0.17 did."""
    for layer in layers(env):
        value = getattr(layer, name, _ABSENT)
        if value is not _ABSENT:
            return value
    if default is _ABSENT:
        raise AttributeError(f"Neither {type(innermost(env)).__name__} nor a wrapper of it has an attribute {name!r}")
    return default


def set_attribute(env: Any, name: str, value: Any) -> None:
    """Set an attribute on the outermost layer that defines it, or on the outermost of all if it is new."""
    for layer in layers(env):
        found = inspect.getattr_static(layer, name, _ABSENT)
        if found is not _ABSENT and not (isinstance(found, property) and found.fset is None):
            setattr(layer, name, value)
            return
    setattr(env, name, value)


def parameter_names(function: Callable[..., Any]) -> set[str]:
    """The parameters of a function, with ``"**"`` standing for any keyword."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # Compiled functions may have no signature.
        return set()
    return {"**" if parameter.kind is parameter.VAR_KEYWORD else parameter.name for parameter in parameters}


def as_float(value: Any) -> float:
    """A reward as a float, also when it came as a one-element array."""
    if isinstance(value, _SCALARS):
        return float(value)
    if value is None or np.size(value) != 1:
        raise TypeError(f"The environment's step() returned the reward {value!r}. Return one number.")
    return float(np.asarray(value).item())


def split_reset(result: Any, observation_space: Any) -> tuple[Any, Optional[dict[str, Any]]]:
    """Split what ``reset`` returned into the observation and the info, which is None in the old API."""
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Mapping)):
        return result, None
    parts = getattr(observation_space, "spaces", None)
    if isinstance(parts, (tuple, list)) and len(parts) == 2:
        # An observation of Tuple(anything, Dict) looks like (observation, info), but for its keys.
        keys = getattr(parts[1], "spaces", None)
        if isinstance(keys, Mapping) and set(keys) == set(result[1]):
            return result, None
    return result[0], dict(result[1])


def old_step(result: Any) -> tuple[Any, Any, Any, dict[str, Any]]:
    """What ``step`` returned, as ``(observation, reward, done, info)``."""
    size = len(result) if isinstance(result, (tuple, list)) else None
    if size == 4:
        return result
    if size != 5:
        raise ValueError(
            f"The environment's step() returned {f'{size} values' if size else repr(result)}. Return "
            "(observation, reward, terminated, truncated, info) or (observation, reward, done, info)."
        )
    observation, reward, terminated, truncated, info = result
    if truncated:
        info = {**info, TRUNCATED: not terminated}
    return observation, reward, bool(terminated or truncated), info


def gymnasium_step(result: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
    """What ``step`` returned, as ``(observation, reward, terminated, truncated, info)``."""
    if len(result) == 5:
        return result
    observation, reward, done, info = old_step(result)
    truncated = bool(done and info.get(TRUNCATED))
    return observation, reward, bool(done) and not truncated, truncated, info


class Resetter:
    """Seeds and resets an environment in whichever ways it allows."""

    def __init__(self, env: Any) -> None:
        self.env = env
        self._keywords = {name for name in ("seed", "options") if _reset_takes(env, name)}
        self._next_seed: Optional[int] = None

    def seed(self, seed: Optional[int]) -> Any:
        """Call an old ``seed`` method now, and keep the seed for the next ``reset`` if that takes one."""
        seed = None if seed is None else int(seed)
        if "seed" in self._keywords:
            self._next_seed = seed
        method = get_attribute(self.env, "seed", None)
        if callable(method):
            return method(seed)
        base = innermost(self.env)
        if "seed" not in self._keywords and isinstance(base, gymnasium.Env):
            gymnasium.Env.reset(base, seed=seed)  # Only seeds np_random.
        return [seed]

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        """Return what the environment's ``reset`` returns. ``seed`` and ``options=None`` are always allowed."""
        if kwargs.get("options", _ABSENT) is None and "options" not in self._keywords:
            del kwargs["options"]
        if "seed" in kwargs and "seed" not in self._keywords:
            seed = kwargs.pop("seed")
            if seed is not None:
                self.seed(seed)
        if self._next_seed is not None:
            if kwargs.get("seed") is None:
                kwargs["seed"] = self._next_seed
            self._next_seed = None
        return self.env.reset(*args, **kwargs)


def _reset_takes(env: Any, keyword: str) -> bool:
    """Whether ``reset`` takes a keyword, supposing that wrappers hand their ``**kwargs`` down."""
    for layer in layers(env):
        names = parameter_names(layer.reset)
        if keyword in names or "**" not in names:
            return keyword in names
    # An old env, which has a seed method, means its own settings by **kwargs.
    return not callable(getattr(innermost(env), "seed", None))


class Odometer:
    """Counts the steps and resets of one environment, shared by all our objects that drive it."""

    def __init__(self, base: Any) -> None:
        self.base = base  # While it is held, no other object can have its id.
        self.moves = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return _odometer_of_base, (self.base,)


_odometers: "weakref.WeakValueDictionary[int, Odometer]" = weakref.WeakValueDictionary()


def _odometer_of_base(base: Any) -> Odometer:
    return _odometers.setdefault(id(base), Odometer(base))


def odometer_of(env: Any) -> Odometer:
    """The one odometer of the environment under these wrappers."""
    return _odometer_of_base(innermost(env))
