"""Trust Region Policy Optimization."""

from baselines_tf2.trpo_mpi.trpo_mpi import TRPO

__all__ = ["TRPO"]
