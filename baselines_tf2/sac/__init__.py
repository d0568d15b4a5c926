"""Soft Actor-Critic."""

from baselines_tf2.sac.policies import CnnPolicy, LnCnnPolicy, LnMlpPolicy, MlpPolicy
from baselines_tf2.sac.sac import SAC

__all__ = ["SAC", "CnnPolicy", "LnCnnPolicy", "LnMlpPolicy", "MlpPolicy"]
