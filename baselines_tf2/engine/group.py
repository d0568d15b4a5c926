"""The processes that train one model together."""

import functools
import signal
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from baselines_tf2._extras import require
from baselines_tf2.engine import launcher
from baselines_tf2.engine.backend import tf


class ProcessGroup:
    """This process alone. Every method is collective: all members must call it, in the same order."""

    rank = 0
    size = 1

    def mean(self, tensor: tf.Tensor) -> tf.Tensor:
        """The mean of a float tensor over the members. With several, XLA cannot compile the graph around it."""
        return tensor

    def gather(self, value: Any) -> list[Any]:
        """Every member's value, by rank."""
        return [value]

    def broadcast(self, value: Any) -> Any:
        """The first member's value."""
        return value


class _MpiGroup(ProcessGroup):
    def __init__(self) -> None:
        self._world = require("mpi4py.MPI", "mpi4py mpich", "Training under an MPI launcher").COMM_WORLD
        self.rank, self.size = self._world.Get_rank(), self._world.Get_size()
        if self.size == 1:
            raise RuntimeError(
                "An MPI launcher started several processes, but mpi4py sees only this one: the launcher belongs to "
                "another MPI than the one mpi4py loaded. Use the mpirun that is installed beside this Python."
            )

    def mean(self, tensor: tf.Tensor) -> tf.Tensor:
        # A graph runs its stateful operations in program order, so every member reduces in the same order.
        return tf.ensure_shape(tf.numpy_function(self._mean, [tensor], tensor.dtype, stateful=True), tensor.shape)

    def gather(self, value: Any) -> list[Any]:
        return self._world.allgather(value)

    def broadcast(self, value: Any) -> Any:
        return self._world.bcast(value, root=0)

    def _mean(self, array: np.ndarray) -> np.ndarray:
        total = np.empty_like(array)
        self._world.Allreduce(np.asarray(array, order="C"), total)
        total /= self.size
        return total


@functools.cache
def launched_group() -> ProcessGroup:
    """All the processes of the MPI launcher's job, or this one if there is no launcher. Only then is MPI imported."""
    return _MpiGroup() if launcher.has_peers() else ProcessGroup()


def _report_and_end_job(report: Callable[..., Any], *exception: Any) -> None:
    """The other processes would wait for this one for ever. A launcher ends them only if it dies of a signal."""
    report(*exception)
    sys.stdout.flush()
    sys.stderr.flush()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.raise_signal(signal.SIGTERM)


if launcher.has_peers():
    # From the first import of an algorithm on, because making an env or a model can fail before any exchange.
    sys.excepthook = functools.partial(_report_and_end_job, sys.excepthook)
