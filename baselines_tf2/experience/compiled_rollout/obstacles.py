"""What rules a compiled rollout out: any Python code that must see each step."""

import warnings
from collections.abc import Iterator
from typing import Any, Optional

from baselines_tf2._overrides import replaced
from baselines_tf2.envs.running_mean_std import RunningMeanStd
from baselines_tf2.envs.vec_env import VecEnv, VecNormalize
from baselines_tf2.envs.vec_env.base_vec_env import vec_layers
from baselines_tf2.reporting.callback_base import BaseCallback, CallbackList, ConvertCallback

_ENV_METHODS = ("step", "step_async", "step_wait")
_NORMALIZER_METHODS = (*_ENV_METHODS, "normalize_obs", "normalize_reward", "_update_reward")
_CALLBACK_METHODS = ("on_step", "_on_step", "update_locals")


class Notices:
    """Tells once of each obstacle."""

    def __init__(self) -> None:
        self._told: set[str] = set()

    def allow(self, who: Optional[str]) -> bool:
        """Whether there is no obstacle."""
        if who is not None and who not in self._told:
            self._told.add(who)
            warnings.warn(
                f"Rollouts are collected step by step, not in one compiled call, because {who} needs each step. The "
                "results are the same, only slower. A VecNormalize, and callbacks that have steps_until_due or no "
                "_on_step, keep them compiled.",
                stacklevel=6,
            )
        return who is None


def has_graph(env: VecEnv) -> bool:
    """Whether the env under all wrappers can be stepped in a graph."""
    return hasattr(type(env.unwrapped), "graph_step") and env.unwrapped.auto_reset


def obstacle(env: VecEnv, policy: Any, callback: Optional[BaseCallback]) -> Optional[str]:
    """Who needs each step of a Runner's env that has a graph, as the subject of a sentence. None if nobody does."""
    own_code = None if policy.actor.follows_network else f"the code of the policy {type(policy).__name__}"
    return env_obstacle(env, policy) or own_code or callback_obstacle(callback)


def env_obstacle(env: VecEnv, policy: Any) -> Optional[str]:
    """Who needs each step between the env and the policy."""
    *wrappers, base = vec_layers(env)
    for depth, wrapper in enumerate(wrappers):
        if depth or not _is_stock_normalizer(wrapper):
            return f"the wrapper {type(wrapper).__name__}"
    stepping_class = next(cls for cls in type(base).__mro__ if "graph_step" in vars(cls))
    if _overrides(base, stepping_class, _ENV_METHODS):
        return f"the env {type(base).__name__}"
    return None if policy.packing is None else "packing a Dict or Tuple observation, or an action mask,"


def callback_obstacle(callback: Optional[BaseCallback]) -> Optional[str]:
    """The first callback that needs each step."""
    for each in stepped_callbacks(callback):
        if isinstance(each, ConvertCallback) and each.callback is not None:
            return f"the callback {getattr(each.callback, '__name__', type(each.callback).__name__)}"
        if not _declares_its_steps(each):
            return f"the callback {type(each).__name__}"
    return None


def steps_until_due(callback: Optional[BaseCallback], most: float) -> int:
    """How many steps to take at once, 1 or more, so that no callback is due before the last of them."""
    counts = [x.steps_until_due() if _declares_its_steps(x) else 1 for x in stepped_callbacks(callback)]
    return int(max(min([most, *counts]), 1))


def _declares_its_steps(callback: Any) -> bool:
    """A ``steps_until_due`` does not speak for a subclass that has changed what a step does."""
    for owner in (callback, *type(callback).__mro__):
        if "steps_until_due" in vars(owner):
            return True
        if not vars(owner).keys().isdisjoint(_CALLBACK_METHODS):
            break
    return False


def _is_stock_normalizer(wrapper: Any) -> bool:
    """Whether the graph's step of a VecNormalize does all that this wrapper does."""
    if type(wrapper) is not VecNormalize or replaced(wrapper, *_NORMALIZER_METHODS):
        return False
    return not any(
        type(statistics) is not RunningMeanStd or replaced(statistics, "update", "update_from_moments")
        for statistics in (wrapper.obs_rms, wrapper.ret_rms)
    )


def stepped_callbacks(callback: Optional[BaseCallback]) -> Iterator[BaseCallback]:
    """The callback, and those that lists pass each step on to."""
    if callback is not None:
        yield callback
        for child in callback.callbacks if isinstance(callback, CallbackList) else ():
            yield from stepped_callbacks(child)


def _overrides(instance: Any, usual: type, methods: tuple[str, ...]) -> bool:
    """Whether the object, or a class that comes before the usual one, defines any of the methods."""
    classes = type(instance).__mro__
    return any(name in vars(owner) for owner in (instance, *classes[: classes.index(usual)]) for name in methods)
