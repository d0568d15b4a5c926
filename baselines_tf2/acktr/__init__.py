"""Actor-critic with a Kronecker-factored trust region."""

from baselines_tf2.acktr.acktr import ACKTR

__all__ = ["ACKTR"]
