"""Run or rewrite code that was written for Stable Baselines 2, TensorFlow 1 and gym 0.17."""

from baselines_tf2.migration.launcher import install

__all__ = ["install"]
