"""The processes that train one model together."""

import functools
import sys
from types import TracebackType
from typing import Any, Optional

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
        self._report = sys.excepthook
        sys.excepthook = self._report_and_abort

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

    def _report_and_abort(
        self, kind: type[BaseException], error: BaseException, traceback: Optional[TracebackType]
    ) -> None:
        """End the whole job: the other members would wait for this one for ever."""
        self._report(kind, error, traceback)
        sys.stdout.flush()
        sys.stderr.flush()
        self._world.Abort(1)


@functools.cache
def launched_group() -> ProcessGroup:
    """All the processes of the MPI launcher's job, or this one if there is no launcher. Only then is MPI imported."""
    return _MpiGroup() if launcher.has_peers() else ProcessGroup()
