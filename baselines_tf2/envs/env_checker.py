"""Checking a hand-written environment before training on it."""

import numbers
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from baselines_tf2.envs.env_layers import Resetter, get_attribute, innermost, is_env, old_step, split_reset
from baselines_tf2.envs.env_rendering import render_env
from baselines_tf2.envs.env_wrappers import bridge_wrappers
from baselines_tf2.envs.nests import ENCODED, by_path, child_path, leaves
from baselines_tf2.envs.spaces import to_gymnasium

_STEPS = 10


def check_env(env: Any, warn: bool = True, skip_render_check: bool = True) -> None:
    """Play a few random steps in an env of either API, and check what it returns.

    :param warn: also warn of NaNs, and of spaces that work badly or with only some algorithms.
    :param skip_render_check: do not try the render modes that the env's ``metadata`` lists.
    :raises AssertionError: naming the first mistake.
    """
    _require(
        is_env(env) and not hasattr(env, "step_wait") and not hasattr(env, "single_action_space"),
        f"check_env needs one environment object, with reset and step, not {env!r}.",
    )
    observation_space, action_space = (_space(env, name) for name in ("observation_space", "action_space"))
    has_goals = isinstance(observation_space, spaces.Dict) and get_attribute(env, "compute_reward", None) is not None
    doubts = [*_observation_doubts(observation_space), *_action_doubts(action_space)]
    if warn:
        _warn(doubts)
    not_finite = _play(bridge_wrappers(env), observation_space, action_space, has_goals)
    unlisted = [] if skip_render_check else _try_rendering(env)
    if warn:
        _warn(not_finite + unlisted)


def _require(condition: Any, message: str) -> None:
    if not condition:
        raise AssertionError(message)


def _warn(messages: list[str]) -> None:
    for message in dict.fromkeys(messages):
        warnings.warn(message, stacklevel=3)


def _space(env: Any, name: str) -> spaces.Space:
    space = getattr(env, name, None)
    _require(space is not None, f"The environment has no {name}. Set self.{name} in its __init__.")
    try:
        return to_gymnasium(space)
    except TypeError as error:
        raise AssertionError(f"The {name} is wrong: {error}") from None


def _at(path: str) -> str:
    return f" at {path!r}" if path else ""


def _observation_doubts(space: spaces.Space) -> Iterator[str]:
    for path, leaf in leaves(space).items():
        name = f"The observations{_at(path)}"
        if not isinstance(leaf, ENCODED):
            yield (
                f"{name} are {type(leaf).__name__}, for which the policies have no encoding. Turn them into numbers, "
                "for example with gymnasium.wrappers.TransformObservation, or leave them out with FilterObservation."
            )
        elif not isinstance(leaf, spaces.Box):
            continue
        elif len(leaf.shape) == 3 or (len(leaf.shape) == 2 and leaf.dtype == np.uint8):
            if leaf.dtype != np.uint8:
                yield f"{name} look like images, but their dtype is {leaf.dtype}. Images should be uint8."
            if np.any(leaf.low != 0) or np.any(leaf.high != 255):
                yield f"{name} look like images, but their bounds are not 0 and 255. CnnPolicy scales by them."
        elif len(leaf.shape) != 1 and not path:
            yield f"Observations of shape {leaf.shape} are neither vectors nor images. MlpPolicy will flatten them."


def _action_doubts(space: spaces.Space) -> Iterator[str]:
    if isinstance(space, (spaces.Dict, spaces.Tuple)):
        yield f"No algorithm takes {type(space).__name__} actions. Use one Box or MultiDiscrete space."
    elif isinstance(space, spaces.Box):
        if len(space.shape) != 1:
            yield f"Box actions must be vectors, not of shape {space.shape}. Flatten them, and reshape in step()."
        if np.any(space.low != -space.high) or np.any(space.high > 1):
            yield "Policies start with actions near 0. Use a symmetric Box(-1, 1), and rescale in step()."


def _play(env: Any, observation_space: spaces.Space, action_space: spaces.Space, has_goals: bool) -> list[str]:
    """Raise on mistakes, and return warnings of values that are not finite."""
    doubts, done, resetter = [], True, Resetter(env)
    for _ in range(_STEPS):
        if done:
            observation, _ = split_reset(resetter.reset(), observation_space)
            _check_observation(observation, observation_space, "The observation from reset()")
        result = env.step(action_space.sample())
        try:
            observation, reward, done, info = old_step(result)
        except ValueError as error:
            raise AssertionError(str(error)) from None
        _check_observation(observation, observation_space, "The observation from step()")
        _require(isinstance(reward, numbers.Real), f"The reward from step() must be a number, not {reward!r}.")
        for flag in result[2:-1]:
            _require(isinstance(flag, (bool, np.bool_)), f"The done flags from step() must be bools, not {flag!r}.")
        _require(isinstance(info, dict), f"The info from step() must be a dict, not {info!r}.")
        if has_goals:
            _check_goal_reward(env, observation, reward, info)
        if not np.isfinite(reward):
            doubts.append(f"step() returned the reward {reward}, which would make the weights NaN.")
        parts = by_path(observation_space, observation)
        for path, leaf in leaves(observation_space).items():
            if isinstance(leaf, spaces.Box) and not np.isfinite(parts[path]).all():
                doubts.append(
                    f"step() returned an observation that holds inf{_at(path)}, which would make the weights NaN."
                )
    return doubts


def _check_observation(value: Any, space: Any, source: str, path: str = "") -> None:
    name = f"{source}, at {path!r}," if path else source
    if isinstance(space, spaces.Dict):
        keys = list(space.spaces)
        _require(isinstance(value, Mapping) and set(value) == set(keys), f"{name} must be a dict with the keys {keys}.")
        for key in keys:
            _check_observation(value[key], space[key], source, child_path(path, key))
    elif isinstance(space, spaces.Tuple):
        _require(isinstance(value, (tuple, list)) and len(value) == len(space), f"{name} must have {len(space)} parts.")
        for index, part in enumerate(value):
            _check_observation(part, space[index], source, child_path(path, index))
    elif isinstance(space, spaces.Discrete):
        _require(isinstance(value, numbers.Integral), f"{name} must be an int, not {value!r}.")
        _require(space.contains(value), f"{name} is {value}, which is outside {space}.")
    elif space.shape is None:
        _require(space.contains(value), f"{name} is {value!r:.200}, which is outside {space}.")
    else:
        _require(hasattr(value, "__array__"), f"{name} must be a NumPy array, not a {type(value).__name__}.")
        array = np.asarray(value)
        _require(array.shape == space.shape, f"{name} has shape {array.shape}, but its space has {space.shape}.")
        if isinstance(space, spaces.Box):  # Its own test refuses float64 in a float32 Box, which does no harm here.
            array = array.astype(space.dtype) if space.dtype.kind == "f" else array
            inside = np.all((space.low <= array) & (array <= space.high))
        else:
            inside = space.contains(array)
        _require(inside, f"{name} has values that are NaN or outside {space}: {array!r:.200}")


def _check_goal_reward(env: Any, observation: Mapping[str, Any], reward: float, info: dict[str, Any]) -> None:
    keys = {"observation", "achieved_goal", "desired_goal"}
    _require(keys <= set(observation), f"A goal environment must observe {sorted(keys)}, not {sorted(observation)}.")
    computed = get_attribute(env, "compute_reward")(observation["achieved_goal"], observation["desired_goal"], info)
    _require(
        np.allclose(computed, reward),
        f"step() gave the reward {reward}, but compute_reward() gives {computed}. HER needs them to agree.",
    )


def _try_rendering(env: Any) -> list[str]:
    metadata = getattr(innermost(env), "metadata", None) or {}
    modes = metadata.get("render_modes") or metadata.get("render.modes")
    if not modes:
        return ["The environment lists no render modes, so none was tried. List them in metadata['render_modes']."]
    for mode in modes:
        frame = render_env(env, mode)
        _require(mode != "rgb_array" or isinstance(frame, np.ndarray), f"'rgb_array' must render an array: {frame!r}.")
    return []
