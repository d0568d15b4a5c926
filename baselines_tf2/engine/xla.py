"""When XLA is used, with which flags, and how its memory comes back.

TensorFlow keeps two things for ever from each function that XLA compiles: the machine code, and a copy of every
operation's Python traceback. For one update they come to about 4 and 8 MB.
"""

import contextlib
import functools
import os
import platform
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from baselines_tf2.engine import forks
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.versions import calls, is_tested

_FLAGS = {
    # XLA's newer CPU code generator takes 130 MB more and longer to compile an update, which then runs no faster.
    "xla_backend_extra_options": "xla_cpu_disable_new_fusion_emitters",
    # The higher levels take up to twice as long to compile an update, which again runs no faster.
    "xla_backend_optimization_level": "1",
}
# Handing a small update's operations to other threads costs more than they take. A wide one gains by it.
_IN_TURN = {"xla_cpu_enable_concurrency_optimized_scheduler": "false"}
#: The name that :func:`function` gives to all that it makes.
_OURS = "baselines_tf2_xla"
#: How many dropped functions' code may pile up. Freeing it makes the others compile again.
_DROPPED_KEPT = 8


@functools.cache
def compiles() -> bool:
    """False if the process runs its graphs as they are traced, which starts sooner and then goes slower."""
    setting = os.environ.get("BASELINES_TF2_COMPILE") or "1"
    if setting not in ("0", "1"):
        raise ValueError(f"BASELINES_TF2_COMPILE is {setting!r}. Set it to 0 or 1, or leave it unset.")
    return setting == "1"


def usable() -> bool:
    """Like Keras, leave XLA out on an Apple GPU, which it lacks, and on a GPU whose results must repeat exactly."""
    unsupported = (platform.system() == "Darwin" and "arm" in platform.machine()) or calls.results_must_repeat()
    return compiles() and not (unsupported and tf.config.get_visible_devices("GPU"))


# Tracing


def function(python_function: Callable[..., Any]) -> Any:
    """A ``tf.function`` that XLA compiles, and whose operations do not record where they were made."""

    def traced(*args: Any, **kwargs: Any) -> Any:
        with calls.without_tracebacks():
            return python_function(*args, **kwargs)

    traced.__name__ = _OURS
    return tf.function(traced, jit_compile=True, autograph=False)


def compiles_part_of(graph: Any) -> bool:
    """Whether a function's graph came from :func:`function`, or calls one that did."""
    return any(_OURS in name for name in (graph.name, *calls.called_functions(graph)))


# Running


class _Programs:
    """The compiled functions of the process. Every call into a graph is made within ``with programs:``."""

    def __init__(self) -> None:
        self._lock = forks.safe_lock()
        self._callers: set[int] = set()
        self._alive: weakref.WeakSet = weakref.WeakSet()
        self._n_compiled = 0
        self._first_calls = 0
        self._own_flags = ""

    def __enter__(self) -> None:
        with self._lock:
            self._callers.add(threading.get_ident())

    def __exit__(self, *exc_info: Any) -> None:
        self._callers.discard(threading.get_ident())

    def add(self, owner: Any) -> None:
        """Count a function that is about to be compiled, and whose code is needed for as long as ``owner`` lives."""
        with self._lock:
            if self._n_compiled - len(self._alive) >= _DROPPED_KEPT and self._free_code():
                self._n_compiled = len(self._alive)
            self._alive.add(owner)
            self._n_compiled += 1

    @contextlib.contextmanager
    def with_flags(self, is_wide: bool = False) -> Iterator[None]:
        """XLA reads its flags at its first use. They must not stay set: another XLA dies of a flag that it lacks.

        :param is_wide: whether independent operations should run side by side. The first function decides for all.
        """
        flags = _FLAGS if is_wide else _FLAGS | _IN_TURN
        with self._lock:
            self._first_calls += 1
            if self._first_calls == 1:
                own = self._own_flags = os.environ.get("XLA_FLAGS", "")
                ours = [f"--{flag}={value}" for flag, value in flags.items() if is_tested and flag not in own]
                os.environ["XLA_FLAGS"] = " ".join([own, *ours])
        try:
            yield
        finally:
            with self._lock:
                self._first_calls -= 1
                if not self._first_calls and self._own_flags:
                    os.environ["XLA_FLAGS"] = self._own_flags
                elif not self._first_calls:
                    os.environ.pop("XLA_FLAGS", None)

    def _free_code(self) -> bool:
        """Free all code, unless some may be running. Ours cannot start while the lock is held, but a user's could."""
        deadline = time.monotonic() + 2.0
        while self._callers and time.monotonic() < deadline:
            time.sleep(0.001)
        if self._callers or _has_foreign_functions():
            return False
        calls.free_xla_code()
        return True


def _has_foreign_functions() -> bool:
    return any(_OURS not in name for name in calls.xla_functions())


programs = _Programs()
