"""The base classes under their old import path."""

from baselines_tf2.common.models.base_model import BaseRLModel
from baselines_tf2.common.models.off_policy import OffPolicyRLModel
from baselines_tf2.common.models.on_policy import ActorCriticRLModel
from baselines_tf2.common.tensorboard import TensorboardWriter
from baselines_tf2.logger import SetVerbosity

__all__ = ["ActorCriticRLModel", "BaseRLModel", "OffPolicyRLModel", "SetVerbosity", "TensorboardWriter"]
