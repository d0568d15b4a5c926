"""SuperSuit's vector envs, in which each agent of each PettingZoo game is a member."""

from collections.abc import Mapping
from typing import Any, Optional

import numpy as np
from gymnasium.vector import AutoresetMode, VectorWrapper
from gymnasium.vector.utils import batch_space

from baselines_tf2.envs.vec_env.util import TERMINAL, take


class SuperSuitEnv(VectorWrapper):
    """Shows one by gymnasium's rules for same-step mode.

    SuperSuit's classes derive from ``VectorEnv``, but their spaces are one member's, their infos are a list, and they
    restart a game by themselves and leave its last observations in ``terminal_observation``.
    """

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.single_observation_space, self.single_action_space = env.observation_space, env.action_space
        self.observation_space = batch_space(env.observation_space, env.num_envs)
        self.action_space = batch_space(env.action_space, env.num_envs)
        self.metadata = {**env.metadata, "autoreset_mode": AutoresetMode.SAME_STEP}

    def reset(self, *, seed: Optional[int] = None, options: Optional[dict[str, Any]] = None) -> tuple[Any, Any]:
        if options and "reset_mask" in options:
            raise ValueError("SuperSuit cannot restart only some agents. Restart all of its games, with reset().")
        inner: Any = self.env
        observations, infos = inner.reset(seed=seed, options=options)
        if not isinstance(infos[0], Mapping):  # With num_cpus, each process gives its (index, info) pairs.
            found = {
                first + index: info
                for first, pairs in zip(inner.idx_starts, infos, strict=False)
                for index, info in pairs
            }
            infos = [found.get(index, {}) for index in range(self.num_envs)]
        return observations, infos

    def step(self, actions: Any) -> Any:
        observations, rewards, terminated, truncated, given = self.env.step(actions)
        infos = [{key: value for key, value in info.items() if key != TERMINAL} for info in given]
        for index in np.flatnonzero(np.logical_or(terminated, truncated)):
            # An agent that is done before the others has none, and its game goes on.
            has_last = TERMINAL in given[index]
            infos[index]["final_obs"] = given[index][TERMINAL] if has_last else take(observations, index)
        return observations, rewards, terminated, truncated, infos

    @property
    def render_mode(self) -> Optional[str]:
        return self.env.render_mode or "rgb_array"  # With num_cpus, it does not say.

    def render(self) -> Any:
        """The one picture that SuperSuit gives, which shows its first game."""
        return (self.env.render(),)
