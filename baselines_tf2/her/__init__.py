"""Hindsight Experience Replay."""

from baselines_tf2.her.her import HER
from baselines_tf2.her.replay_buffer import GoalSelectionStrategy, HindsightExperienceReplayWrapper
from baselines_tf2.her.utils import HERGoalEnvWrapper

__all__ = ["HER", "GoalSelectionStrategy", "HERGoalEnvWrapper", "HindsightExperienceReplayWrapper"]
