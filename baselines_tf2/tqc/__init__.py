"""Truncated Quantile Critics."""

from baselines_tf2.tqc.policies import CnnPolicy, LnCnnPolicy, LnMlpPolicy, MlpPolicy, MultiInputPolicy
from baselines_tf2.tqc.tqc import TQC

__all__ = ["TQC", "CnnPolicy", "LnCnnPolicy", "LnMlpPolicy", "MlpPolicy", "MultiInputPolicy"]
