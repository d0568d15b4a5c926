"""Storing each episode together with copies of its steps that aim at goals which were really reached."""

import enum
from typing import Any

import numpy as np

from baselines_tf2.common.buffers import EpisodicBuffer
from baselines_tf2.common.envs.env_layers import as_float


class GoalSelectionStrategy(enum.Enum):
    """Whose achieved goal a copy aims at: that of a later step, the last, any of the episode, or any stored."""

    FUTURE = 0
    FINAL = 1
    EPISODE = 2
    RANDOM = 3


KEY_TO_GOAL_STRATEGY = {strategy.name.lower(): strategy for strategy in GoalSelectionStrategy}


def parse_strategy(value: Any) -> GoalSelectionStrategy:
    """A strategy, from itself or its name."""
    strategy = KEY_TO_GOAL_STRATEGY.get(value.lower()) if isinstance(value, str) else value
    if not isinstance(strategy, GoalSelectionStrategy):
        raise ValueError(f"goal_selection_strategy must be one of {list(KEY_TO_GOAL_STRATEGY)}, but it is {value!r}.")
    return strategy


class HindsightExperienceReplayWrapper(EpisodicBuffer):
    """Follows each real step with ``n_sampled_goal`` copies that have other goals (Andrychowicz et al. 2017).

    A goal is the one that had been achieved before the chosen step. Copies never end an episode.

    :param wrapped_env: a ``HERGoalEnvWrapper``, which gives the copies' rewards.
    """

    def __init__(self, replay_buffer: Any, n_sampled_goal: int, goal_selection_strategy: Any, wrapped_env: Any) -> None:
        super().__init__(replay_buffer)
        self.n_sampled_goal, self.env = n_sampled_goal, wrapped_env
        self.goal_selection_strategy = parse_strategy(goal_selection_strategy)

    def _store(self, episode: list[tuple[Any, ...]]) -> None:
        parts_of = self.env.convert_obs_to_dict
        for index, (observation, action, reward, following, done, info) in enumerate(episode):
            self.replay_buffer.add(observation, action, reward, following, done)
            # The parts are views, so writing a goal into them relabels the two observations.
            goals = [parts_of(source[0])["achieved_goal"].copy() for source in self._sources(episode, index)]
            for goal in goals:
                before, after = observation.copy(), following.copy()
                parts = parts_of(after)
                parts_of(before)["desired_goal"][:] = parts["desired_goal"][:] = goal
                reward = as_float(self.env.compute_reward(parts["achieved_goal"].copy(), goal, info))
                self.replay_buffer.add(before, action, reward, after, 0.0)

    def _sources(self, episode: list[tuple[Any, ...]], index: int) -> list[tuple[Any, ...]]:
        """The transitions whose achieved goals the copies of one step get."""
        strategy = self.goal_selection_strategy
        if strategy is GoalSelectionStrategy.FINAL:
            return [episode[-1]] * self.n_sampled_goal
        pool = self.replay_buffer.storage if strategy is GoalSelectionStrategy.RANDOM else episode
        first = index + 1 if strategy is GoalSelectionStrategy.FUTURE else 0
        if first == len(pool):
            return []
        generator = getattr(self.replay_buffer, "generator", None) or np.random
        return [pool[choice] for choice in generator.randint(first, len(pool), size=self.n_sampled_goal)]
