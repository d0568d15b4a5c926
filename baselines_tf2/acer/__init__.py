"""Actor-critic with experience replay."""

from baselines_tf2.acer.acer_simple import ACER

__all__ = ["ACER"]
