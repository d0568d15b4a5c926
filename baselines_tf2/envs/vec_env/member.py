"""One ordinary environment as a member of a VecEnv, and what the VecEnvs made of such members share."""

import functools
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Optional

import numpy as np
from gymnasium import spaces

from baselines_tf2.envs.action_masks import MASK, TERMINAL_MASK, MaskLayout, env_label, final_mask, mask_method
from baselines_tf2.envs.casts import Caster, wants_float32
from baselines_tf2.envs.env_layers import (
    TRUNCATED,
    Resetter,
    as_float,
    get_attribute,
    is_env,
    odometer_of,
    old_step,
    parameter_names,
    set_attribute,
    split_reset,
)
from baselines_tf2.envs.env_rendering import render_env
from baselines_tf2.envs.env_wrappers import bridge_wrappers
from baselines_tf2.envs.spaces import layout, to_gymnasium
from baselines_tf2.envs.vec_env.base_vec_env import TERMINAL, Indices, VecEnv, choose_seed
from baselines_tf2.envs.vec_env.infos import copy_info, pass_info
from baselines_tf2.envs.vec_env.util import observation_caster, stack_observations, take

Description = tuple[spaces.Space, spaces.Space, dict[str, Any]]
_ARRAY = np.ndarray  # NumPy's attributes are slow to look up, because the module has a __getattr__.
_SEQUENCES = (tuple, list, np.ndarray)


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
        if hasattr(env, "possible_agents") and callable(getattr(env, "observation_space", None)):
            raise TypeError(
                f"{type(env).__name__} is a PettingZoo game. Make each of its agents a member of a vector env, with "
                "supersuit.pettingzoo_env_to_vec_env_v1(parallel_env)."
            )
        if hasattr(type(env), "env_is_wrapped") and hasattr(env, "num_envs"):
            raise TypeError(
                f"{type(env).__name__} is a VecEnv of Stable Baselines3. Make it with this library's DummyVecEnv or "
                "SubprocVecEnv or, in SuperSuit, with base_class='gymnasium'."
            )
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
        self._has_agents = isinstance(to_gymnasium(env.action_space), spaces.Tuple)
        self._ending: Optional[dict[str, Any]] = None
        self._passed: Optional[dict[str, Any]] = None  # The latest info, while it holds the env's own objects.
        self._first_info: dict[str, Any] = {}  # That of the latest reset.
        # While masks are tracked: this member's name in errors, and its env's method if that has one.
        self.tracked_as: Optional[str] = None
        self._mask_method: Optional[Callable[[], Any]] = None

    def describe(self) -> Description:
        """The observation space, the action space and the metadata."""
        return self._space, to_gymnasium(self.env.action_space), dict(getattr(self.env, "metadata", None) or {})

    def reset(self) -> Any:
        self.odometer.moves += 1
        return self._restart()[1]

    def _restart(self, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        """What the env's ``reset`` returned, and the observation in that."""
        if self._passed:  # The episode is being cut short.
            self._passed.update(copy_info(self._passed))
        self._ending = self._passed = None
        result = self._resetter.reset(*args, **kwargs)
        observation, info = split_reset(result, self._space)
        self._first_info = {MASK: info[MASK]} if info and MASK in info else {}
        return result, observation

    def step(self, action: Any, auto_reset: bool) -> tuple[Any, Any, bool, dict[str, Any]]:
        """The observation is the env's own object, and the terminal one has the env's type."""
        if self._ending is not None:
            return self._ending[TERMINAL], 0.0, True, copy_info(self._ending)
        self.odometer.moves += 1
        if type(action) is _ARRAY:  # A copy, since envs scale it in place.
            widens = action.dtype.char == "e" and wants_float32(self.env.action_space)  # as a loaded model predicts it
            action = action.astype(np.float32) if widens else action.copy()
        result = self.env.step(action)
        if type(result) is tuple and len(result) == 5 and not result[3]:
            observation, reward, done, _, info = result
        else:
            observation, reward, done, info = old_step(result)
        if type(reward) is not float:
            by_agent = isinstance(reward, _SEQUENCES) and (self._has_agents or np.size(reward) > 1)
            reward = np.array(reward) if by_agent else as_float(reward)
        if not done:
            info = self._passed = pass_info(info) if info else {}
            return observation, reward, False, info
        # Copies, since many envs keep their arrays and lists, and overwrite them in reset.
        info, self._passed = copy_info(info) if info else {}, None
        ending = {TERMINAL: observation, TRUNCATED: bool(info.get(TRUNCATED))}
        if self.tracked_as is not None:
            last = info.get(MASK) if self._mask_method is None else final_mask(self._mask_method)
            ending[TERMINAL_MASK] = self._mask_layout.last_row(last, self.tracked_as)
        info.update(copy_info(ending))
        if auto_reset:
            return self.reset(), reward, True, info
        self._ending = copy_info(ending)
        return observation, reward, True, info

    @functools.cached_property
    def _mask_layout(self) -> MaskLayout:
        return MaskLayout(self.env.action_space)

    def name(self, index: int) -> str:
        """What errors call the member at this place in its VecEnv."""
        return f"Environment {index} ({env_label(self.env)})"

    def track_action_masks(self, index: int) -> None:
        self.tracked_as, self._mask_method = self.name(index), mask_method(self.env)

    def action_mask(self) -> Any:
        """The current mask, unchecked, or None if the env gives none. A member that waits ignores any action."""
        if self._ending is not None:
            return np.ones(self._mask_layout.size, bool)
        method = mask_method(self.env) if self.tracked_as is None else self._mask_method
        if method is None:
            return (self._first_info if self._passed is None else self._passed).get(MASK)
        mask = method()
        return mask.copy() if type(mask) is np.ndarray else mask  # Members may share one array.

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
        translated = name == "seed" or (name == "render" and "mode" not in parameter_names(self.env.render))
        if translated and len(args) <= 1 and set(kwargs) <= {"seed", "mode"}:
            return getattr(self, name)(*args, **kwargs)
        if name == "reset":
            return self._restart(*args, **kwargs)[0]
        result = get_attribute(self.env, name)(*args, **kwargs)
        if name == "step" and isinstance(result, tuple) and result and isinstance(result[-1], dict):
            self._passed = pass_info(result[-1])
        return result

    def examine(self, function: Callable[[Any], Any]) -> Any:
        return function(self.env)

    def close(self) -> None:
        if hasattr(self.env, "close"):
            self.env.close()


class MemberVecEnv(VecEnv):
    """A VecEnv of :class:`Member` objects, wherever they live."""

    # The observation space that was declared when that of the members was last read.
    _declared_space: Any = None
    _read_space: Any = None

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
        VecEnv.__init__(self, len(descriptions), observation_space, action_space)
        self.auto_reset = auto_reset
        self._declared_space = self._read_space = observation_space

    @abstractmethod
    def _ask(self, method: str, arguments: Sequence[tuple[int, tuple[Any, ...]]]) -> list[Any]:
        """Call a method of :class:`Member` once for each pair of a member's index and its arguments."""

    def _ask_each(self, indices: Indices, method: str, *args: Any) -> list[Any]:
        return self._ask(method, [(index, args) for index in self._get_indices(indices)])

    def _reach(self, indices: Indices, method: str, *args: Any) -> list[Any]:
        """:meth:`_ask_each`, for the calls that reach an env's own attributes."""
        return self._ask_each(indices, method, *args)

    @functools.cached_property
    def _caster(self) -> Caster:
        return observation_caster()

    def _member_space(self) -> spaces.Space:
        """What the members observe. A subclass that turns it into something else declares another space."""
        if self.observation_space is not self._declared_space:
            (space,) = self._ask("get_attr", [(0, ("observation_space",))])
            self._declared_space, self._read_space = self.observation_space, to_gymnasium(space)
        return self._read_space

    def _stack(self, observations: Sequence[Any]) -> Any:
        return stack_observations(self._member_space(), observations, self._caster)

    def _cast_ending(self, info: dict[str, Any]) -> None:
        info[TERMINAL] = take(self._stack([info[TERMINAL]]), 0)

    def reset(self) -> Any:
        return self.reset_envs(None)

    def reset_envs(self, indices: Indices) -> Any:
        chosen = self._get_indices(indices)
        distinct = list(dict.fromkeys(chosen))
        observations = dict(zip(distinct, self._ask_each(distinct, "reset"), strict=True))
        return self._stack([observations[index] for index in chosen])

    def track_action_masks(self) -> None:
        super().track_action_masks()
        self._ask("track_action_masks", [(index, (index,)) for index in range(self.num_envs)])

    def _member_name(self, index: int) -> str:
        return self._ask("name", [(index, (index,))])[0]

    def seed(self, seed: Optional[int] = None) -> list[Any]:
        first = choose_seed(seed)
        return self._ask("seed", [(index, (first + index,)) for index in range(self.num_envs)])

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        return self._reach(indices, "get_attr", attr_name)

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        self._reach(indices, "set_attr", attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Indices = None, **kwargs: Any) -> list[Any]:
        if method_name in ("reset", "step"):
            self._moves += 1
        return self._reach(indices, "call", method_name, args, kwargs)

    def examine(self, function: Callable[[Any], Any], indices: Indices = None) -> list[Any]:
        """What a function returns for each chosen member's env, in the process where that lives."""
        return self._ask_each(indices, "examine", function)

    def get_images(self) -> Sequence[np.ndarray]:
        return self.render_members(list(range(self.num_envs)))

    def render_members(self, indices: list[int]) -> Sequence[np.ndarray]:
        return self._ask_each(indices, "render", "rgb_array")

    def render(self, mode: str = "human", indices: Indices = None, **kwargs: Any) -> Any:
        """As in :class:`VecEnv`, but a single member renders itself, with any mode and keywords that it knows."""
        chosen = self._get_indices(indices)
        if len(chosen) == 1:
            return self.examine(functools.partial(render_env, mode=mode, **kwargs), chosen)[0]
        if kwargs:
            raise TypeError(f"Only a single member can be rendered with {list(kwargs)}. Use env_method('render', ...).")
        return super().render(mode) if indices is None else super().render(mode, chosen)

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
