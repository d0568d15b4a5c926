"""Proximal Policy Optimization, in its first form."""

from baselines_tf2.ppo1.pposgd_simple import PPO1

__all__ = ["PPO1"]
