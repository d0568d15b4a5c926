"""The wrappers that the RL Baselines Zoo's settings name as ``utils.wrappers.*``. They speak gymnasium's API."""

from typing import Any

import numpy as np
from gymnasium import spaces

from baselines_tf2.envs.env_api import EnvWrapper


class TimeFeatureWrapper(EnvWrapper):
    """Appends the share of the episode that remains, from 1 down to 0, to each observation.

    Of a goal env's Dict, it lengthens the part ``"observation"``.

    :param max_steps: the length of an episode, for an env that is registered without a time limit.
    :param test_mode: always append 1.
    """

    def __init__(self, env: Any, max_steps: int = 1000, test_mode: bool = False) -> None:
        super().__init__(env)
        whole = self.observation_space
        self._has_parts = isinstance(whole, spaces.Dict) and "observation" in whole.spaces
        inner = whole["observation"] if self._has_parts else whole
        if not isinstance(inner, spaces.Box) or len(inner.shape) != 1:
            raise ValueError(f"TimeFeatureWrapper lengthens a vector, but the observations are {inner}.")
        timed = spaces.Box(np.float32([*inner.low, 0]), np.float32([*inner.high, 1]))
        self.observation_space = spaces.Dict({**whole.spaces, "observation": timed}) if self._has_parts else timed
        self._limit = getattr(self.spec, "max_episode_steps", None) or max_steps
        self._stride, self._elapsed = int(not test_mode), 0

    def reset(self, **kwargs: Any) -> tuple[Any, dict[str, Any]]:
        observation, info = super().reset(**kwargs)
        self._elapsed = 0
        return self._timed(observation), info

    def step(self, action: Any) -> Any:
        observation, *rest = self.env.step(action)
        self._elapsed += self._stride
        return self._timed(observation), *rest

    def _timed(self, observation: Any) -> Any:
        vector = observation["observation"] if self._has_parts else observation
        timed = np.append(vector, 1 - self._elapsed / self._limit).astype(np.float32)
        return {**observation, "observation": timed} if self._has_parts else timed


class DoneOnSuccessWrapper(EnvWrapper):
    """Ends an episode of a goal env at its first success, and adds ``reward_offset`` to every reward."""

    def __init__(self, env: Any, reward_offset: float = 1.0) -> None:
        super().__init__(env)
        self.reward_offset = reward_offset

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward + self.reward_offset, bool(terminated or info.get("is_success")), truncated, info

    def compute_reward(self, achieved_goal: Any, desired_goal: Any, info: Any) -> Any:
        """The env's reward for a pair of goals, with the offset."""
        return self.env.compute_reward(achieved_goal, desired_goal, info) + self.reward_offset


ZOO_WRAPPERS = {f"utils.wrappers.{cls.__name__}": cls for cls in (TimeFeatureWrapper, DoneOnSuccessWrapper)}
