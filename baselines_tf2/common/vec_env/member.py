"""One ordinary environment as a member of a VecEnv, and what the VecEnvs made of such members share."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Optional

import numpy as np
from gymnasium import spaces

from baselines_tf2.common.envs.env_layers import (
    TRUNCATED,
    Resetter,
    as_float,
    get_attribute,
    is_env,
    odometer_of,
    old_step,
    set_attribute,
    split_reset,
)
from baselines_tf2.common.envs.env_rendering import render_env
from baselines_tf2.common.envs.env_wrappers import bridge_wrappers
from baselines_tf2.common.envs.spaces import layout, to_gymnasium
from baselines_tf2.common.vec_env.base_vec_env import TERMINAL, Indices, VecEnv, choose_seed
from baselines_tf2.common.vec_env.infos import copy_info
from baselines_tf2.common.vec_env.util import stack_observations, take

Description = tuple[spaces.Space, spaces.Space, dict[str, Any]]


def check_factories(env_fns: Any) -> list[Callable[[], Any]]:
    """The functions that make the members, as a list."""
    example = "such as [lambda: env] or [make_env for _ in range(4)]"
    if not isinstance(env_fns, Iterable) or isinstance(env_fns, str):
        raise TypeError(f"env_fns must be a list of functions, {example}, not {env_fns!r}.")
    factories = list(env_fns)
    if not factories:
        raise ValueError("env_fns is empty. Give a function for each environment, and at least one.")
    for factory in factories:
        if not callable(factory):
            raise TypeError(f"env_fns holds {factory!r}. It must hold functions that return an env, {example}.")
    return factories


class Member:
    """Drives one env, of either API, by the VecEnv contract."""

    def __init__(self, env: Any) -> None:
        if isinstance(env, VecEnv) or hasattr(env, "single_action_space"):
            raise TypeError(f"{env!r} is already vectorized. Use it as it is, without DummyVecEnv or SubprocVecEnv.")
        if not is_env(env):
            hint = " That is a function or a class: call it." if callable(env) else ""
            raise TypeError(f"A function of env_fns returned {env!r}, not an environment with reset and step.{hint}")
        for name in ("observation_space", "action_space"):
            if getattr(env, name, None) is None:
                raise TypeError(f"{type(env).__name__} has no {name}. Set self.{name} in its __init__.")
        self.env = bridge_wrappers(env)
        self.odometer = odometer_of(env)
        self._space = to_gymnasium(env.observation_space)
        self._resetter = Resetter(env)
        self._ending: Optional[dict[str, Any]] = None

    def describe(self) -> Description:
        """The observation space, the action space and the metadata."""
        return self._space, to_gymnasium(self.env.action_space), dict(getattr(self.env, "metadata", None) or {})

    def reset(self) -> Any:
        self.odometer.moves += 1
        self._ending = None
        return split_reset(self._resetter.reset(), self._space)[0]

    def step(self, action: Any, auto_reset: bool) -> tuple[Any, float, bool, dict[str, Any]]:
        if self._ending is not None:
            return self._ending[TERMINAL], 0.0, True, copy_info(self._ending)
        self.odometer.moves += 1
        result = self.env.step(action)
        if type(result) is tuple and len(result) == 5 and not result[3]:
            observation, reward, done, _, info = result
        else:
            observation, reward, done, info = old_step(result)
        if type(reward) is not float:
            reward = as_float(reward)
        info = copy_info(info) if info else {}
        if not done:
            return observation, reward, False, info
        # A copy, since many envs keep one array and overwrite it in reset.
        ending = {
            TERMINAL: take(stack_observations(self._space, [observation]), 0),
            TRUNCATED: bool(info.get(TRUNCATED)),
        }
        info.update(ending)
        if auto_reset:
            return self.reset(), reward, True, info
        self._ending = copy_info(ending)
        return observation, reward, True, info

    def seed(self, seed: Optional[int] = None) -> Any:
        return self._resetter.seed(seed)

    def render(self, mode: Optional[str] = None, **kwargs: Any) -> Any:
        return render_env(self.env, mode, **kwargs)

    def get_attr(self, name: str) -> Any:
        return get_attribute(self.env, name)

    def set_attr(self, name: str, value: Any) -> None:
        set_attribute(self.env, name, value)

    def call(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Call a method of the env. ``seed`` and ``render(mode)`` work in gymnasium's API too."""
        if name in ("seed", "render") and len(args) <= 1 and set(kwargs) <= {"seed", "mode"}:
            return getattr(self, name)(*args, **kwargs)
        if name == "reset":
            self._ending = None
            return self._resetter.reset(*args, **kwargs)
        return get_attribute(self.env, name)(*args, **kwargs)

    def close(self) -> None:
        if hasattr(self.env, "close"):
            self.env.close()


class MemberVecEnv(VecEnv):
    """A VecEnv of :class:`Member` objects, wherever they live."""

    def __init__(self, descriptions: Sequence[Description], auto_reset: bool) -> None:
        observation_space, action_space, self.metadata = descriptions[0]
        for index, description in enumerate(descriptions):
            # Actions are only handed on, so members may differ in those.
            if description[0].shape != observation_space.shape or (
                observation_space.shape is None and layout(description[0]) != layout(observation_space)
            ):
                raise ValueError(
                    f"Environment {index} observes {description[0]}, but environment 0 observes {observation_space}. "
                    "Give all members of a VecEnv observations of one shape."
                )
        super().__init__(len(descriptions), observation_space, action_space)
        self.auto_reset = auto_reset

    @abstractmethod
    def _ask(self, method: str, arguments: Sequence[tuple[int, tuple[Any, ...]]]) -> list[Any]:
        """Call a method of :class:`Member` once for each pair of a member's index and its arguments."""

    def _ask_each(self, indices: Indices, method: str, *args: Any) -> list[Any]:
        return self._ask(method, [(index, args) for index in self._get_indices(indices)])

    def reset(self) -> Any:
        return self.reset_envs(None)

    def reset_envs(self, indices: Indices) -> Any:
        chosen = self._get_indices(indices)
        distinct = list(dict.fromkeys(chosen))
        observations = dict(zip(distinct, self._ask_each(distinct, "reset"), strict=True))
        return stack_observations(self.observation_space, [observations[index] for index in chosen])

    def seed(self, seed: Optional[int] = None) -> list[Any]:
        first = choose_seed(seed)
        return self._ask("seed", [(index, (first + index,)) for index in range(self.num_envs)])

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        return self._ask_each(indices, "get_attr", attr_name)

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        self._ask_each(indices, "set_attr", attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Indices = None, **kwargs: Any) -> list[Any]:
        if method_name in ("reset", "step"):
            self._moves += 1
        return self._ask_each(indices, "call", method_name, args, kwargs)

    def get_images(self) -> Sequence[np.ndarray]:
        return self._ask_each(None, "render", "rgb_array")

    def render_members(self, indices: list[int]) -> Sequence[np.ndarray]:
        return self._ask_each(indices, "render", "rgb_array")

    def render(self, mode: str = "human", indices: Indices = None) -> Any:
        """As in :class:`VecEnv`, but a single member renders itself, in any mode that it knows."""
        chosen = self._get_indices(indices)
        if len(chosen) == 1:
            return self._ask_each(chosen, "render", mode)[0]
        return super().render(mode, chosen)

    def _check_actions(self, actions: Any) -> None:
        try:
            if len(actions) >= self.num_envs:
                return
        except TypeError:
            pass
        raise ValueError(
            f"step() needs an action for each of the {self.num_envs} environments, but got {actions!r:.200}. "
            "Pass a list or an array, also for one environment: step([action])."
        )
