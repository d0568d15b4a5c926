"""Hindsight Experience Replay."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Optional, Self

import numpy as np
from gymnasium import spaces

from baselines_tf2 import _sb3
from baselines_tf2._overrides import replaced
from baselines_tf2.core.base import BaseRLModel
from baselines_tf2.core.hyperparameters import Whole, clean
from baselines_tf2.core.off_policy import OffPolicyRLModel
from baselines_tf2.core.saving import StoredModel
from baselines_tf2.core.settings import declared
from baselines_tf2.envs.env_api import make_env
from baselines_tf2.envs.vec_env import as_vec_env
from baselines_tf2.her.normalization import flat_goal_env, flat_state
from baselines_tf2.her.replay_buffer import GoalSelectionStrategy, HindsightExperienceReplayWrapper, parse_strategy
from baselines_tf2.her.utils import GoalLayout, HERGoalEnvWrapper, VecGoalEnv
from baselines_tf2.networks.portable import portable

_SETTINGS = ("n_sampled_goal", "goal_selection_strategy", "model_class")
_OWN = frozenset({*_SETTINGS, "model", "load", "_layout", "_given_wrapper"})


class _Hindsight(NamedTuple):
    """A ``replay_wrapper`` that equals any other with the same settings, so the buffer is wrapped once."""

    n_sampled_goal: int
    strategy: GoalSelectionStrategy
    env: Any

    def __call__(self, buffer: Any) -> HindsightExperienceReplayWrapper:
        return HindsightExperienceReplayWrapper(buffer, *self)


def _layout_of(env: Optional[Any]) -> Optional[GoalLayout]:
    """None for a user's own wrapper, which lays the observations out in its own way."""
    layout = getattr(env, "layout", None)
    return layout if isinstance(layout, GoalLayout) else None


def _flat(env: Optional[Any]) -> Optional[Any]:
    if isinstance(env, VecGoalEnv):
        return flat_goal_env(env)
    if env is None or hasattr(env, "convert_dict_to_obs") or _layout_of(env) is not None:
        return env
    if hasattr(env, "num_envs"):
        return flat_goal_env(as_vec_env(env))
    return HERGoalEnvWrapper(make_env(env) if isinstance(env, str) else env)


class HER(BaseRLModel):
    """Trains an off-policy ``model`` on a goal env, and replays episodes as if other goals had been set.

    Whatever this class does not define itself is read from and written to ``model``.

    :param env: one goal env or a VecEnv of them. Observations are a Dict of ``observation``, ``achieved_goal`` and
        ``desired_goal``, and the env has ``compute_reward``.
    :param model_class: DQN, SAC, TQC, TD3 or DDPG. It gets ``args`` and ``kwargs``.
    :param n_sampled_goal: relabeled copies of each step.
    :param goal_selection_strategy: ``"future"``, ``"final"``, ``"episode"`` or ``"random"``.
    """

    ALGORITHM = "HER"
    _given_wrapper: Optional[Callable[[Any], Any]] = None

    def __init__(
        self,
        policy: Any,
        env: Optional[Any],
        model_class: type,
        n_sampled_goal: Whole = 4,
        goal_selection_strategy: Any = "future",
        *args: Any,
        **kwargs: Any,
    ) -> None:
        if not (isinstance(model_class, type) and issubclass(model_class, OffPolicyRLModel)):
            raise ValueError(f"model_class must be a class like DQN, SAC, TD3 or DDPG, but it is {model_class!r}.")
        self.n_sampled_goal, self.goal_selection_strategy = n_sampled_goal, goal_selection_strategy
        env = self._wrapped(env)
        self._adopt(model_class(policy, env, *args, **kwargs), _layout_of(env))

    def _wrapped(self, env: Optional[Any]) -> Optional[Any]:
        """The env with flat observations, from :meth:`_create_replay_wrapper`, before there is a model to hold it."""
        self._check_settings()
        vars(self)["_env"] = env
        if env is not None:
            self._create_replay_wrapper(make_env(env) if isinstance(env, str) else env)
        return vars(self).pop("_env")

    def _create_replay_wrapper(self, env: Any) -> None:
        """Set ``env`` to the goal env with flat observations. A subclass may set ``replay_wrapper`` here too."""
        self.env = env

    def _adopt(self, model: Any, layout: Optional[GoalLayout]) -> None:
        if model.mask_actions:
            raise ValueError("HER's relabelled steps carry no action masks. Leave mask_actions out.")
        self.model, self.model_class, self._layout = model, type(model), layout

    def _check_settings(self) -> None:
        self.n_sampled_goal = clean("n_sampled_goal", self.n_sampled_goal, declared(HER)["n_sampled_goal"])
        self.goal_selection_strategy = parse_strategy(self.goal_selection_strategy)

    def __getattribute__(self, name: str) -> Any:
        own = object.__getattribute__(self, "__dict__")
        if name in own or "model" not in own or _is_hers(type(self), name):
            return super().__getattribute__(name)
        return getattr(own["model"], name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "env" and "model" not in vars(self):
            vars(self)["_env"] = _flat(value)
        elif name == "env":
            self.model.env = env = _flat(value)
            self._layout = self._layout if env is None else _layout_of(env)
        elif name == "model":
            vars(self)["model"], value.goal_owner = value, self
        elif "model" not in vars(self) or _is_hers(type(self), name) or not hasattr(self.model, name):
            super().__setattr__(name, value)
        else:
            setattr(self.model, name, value)

    @property
    def observation_space(self) -> Optional[spaces.Space]:
        """The goal env's Dict, if it is known. ``model`` has the flat space."""
        return self.model.observation_space if self._layout is None else self._layout.dict_space

    @property
    def replay_wrapper(self) -> Optional[Callable[[Any], Any]]:
        """What ``model`` wraps its replay buffer in."""
        self._check_settings()
        return self._given_wrapper or _Hindsight(self.n_sampled_goal, self.goal_selection_strategy, self.env)

    @replay_wrapper.setter
    def replay_wrapper(self, wrapper: Optional[Callable[[Any], Any]]) -> None:
        self._given_wrapper = wrapper

    def flatten(self, observation: Mapping[str, Any]) -> np.ndarray:
        """One observation of the goal env, or a batch, as ``model`` takes it."""
        env = self.env
        if env is not None and replaced(env, "convert_dict_to_obs"):
            if np.ndim(observation["achieved_goal"]) <= max(len(self.model.observation_space.shape), 1):
                return env.convert_dict_to_obs(observation)
            rows = zip(*observation.values(), strict=True)
            return np.array([env.convert_dict_to_obs(dict(zip(observation, row, strict=True))) for row in rows])
        if self._layout is None:
            raise ValueError("The file does not describe the parts of an observation. Pass the goal env to HER.load.")
        return self._layout.join(observation)

    def flat_normalization(self, state: Optional[Mapping[str, Any]]) -> Optional[Mapping[str, Any]]:
        """A VecNormalize's state for the goal env's Dict, as one for the flat observations of ``model``."""
        return state if state is None or self._layout is None else flat_state(self._layout, state)

    def own_settings(self) -> dict[str, Any]:
        """What a file holds beside the settings of ``model``."""
        self._check_settings()
        settings = {name: getattr(self, name) for name in _SETTINGS}
        return settings | {"her_obs_space": self.observation_space, "her_action_space": self.action_space}

    def set_env(self, env: Any) -> None:
        """Train on another goal env from now on. The replay buffer stays, like the weights."""
        if env is None:
            self.model.set_env(env)
        else:
            self._create_replay_wrapper(make_env(env) if isinstance(env, str) else env)

    def learn(
        self,
        total_timesteps: int,
        callback: Optional[Any] = None,
        log_interval: Optional[int] = 100,
        tb_log_name: str = "HER",
        reset_num_timesteps: bool = True,
        progress_bar: bool = False,
        seed: Optional[int] = None,
    ) -> Any:
        """Train ``model``, and return it. Like this object, it takes Dict observations and saves HER files."""
        options = {"reset_num_timesteps": reset_num_timesteps, "progress_bar": progress_bar, "seed": seed}
        return self.model.learn(total_timesteps, callback, log_interval, tb_log_name, **options)

    @_sb3.refusing("episode_start")
    def predict(
        self, observation: Any, state: Optional[Any] = None, mask: Optional[Any] = None, deterministic: bool = True
    ) -> tuple[Any, None]:
        """Choose an action for one observation or for each of a batch, given as a Dict or flat."""
        return self.model.predict(observation, state, mask, deterministic)

    def action_probability(
        self,
        observation: Any,
        state: Optional[Any] = None,
        mask: Optional[Any] = None,
        actions: Optional[Any] = None,
        logp: bool = False,
    ) -> Any:
        """That of ``model``, for observations that are a Dict or flat."""
        return self.model.action_probability(observation, state, mask, actions, logp)

    def __getstate__(self) -> dict[str, Any]:
        return portable(dict(vars(self)))

    def __setstate__(self, contents: Mapping[str, Any]) -> None:
        vars(self).update(contents)

    @classmethod
    def _from_stored(cls, stored: StoredModel, env: Optional[Any], overrides: Mapping[str, Any]) -> Self:
        stored.require_algorithm(cls.ALGORITHM)
        overrides, her = dict(overrides), cls.__new__(cls)
        her.n_sampled_goal, her.goal_selection_strategy, model_class = (
            overrides.pop(name) if name in overrides else stored.get(name) for name in _SETTINGS
        )
        if not (isinstance(model_class, type) and issubclass(model_class, OffPolicyRLModel)):
            raise ValueError(f"{stored.file.name} names {model_class!r} as its model_class, which HER cannot train.")
        # Stable Baselines stored the flat space here if it was given an env that was already wrapped.
        space = stored.get("her_obs_space")
        layout = GoalLayout(space) if isinstance(space, spaces.Dict) else None
        if layout is not None:
            overrides.setdefault("observation_space", layout.space)  # old files join the bounds in another order
        env = her._wrapped(env)
        her._adopt(model_class._from_stored(stored, env, overrides), layout if env is None else _layout_of(env))
        return her


def _is_hers(cls: type, name: str) -> bool:
    """Whether an attribute is that of HER or of a subclass, and not the inner model's."""
    own_classes = (base for base in cls.__mro__ if base not in BaseRLModel.__mro__)
    return name in _OWN or name.startswith("__") or any(name in vars(base) for base in own_classes)
