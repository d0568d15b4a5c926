"""The process that runs some members of a SubprocVecEnv, and how it is started."""

import contextlib
import multiprocessing
import multiprocessing.spawn
import os
import pickle
import signal
import sys
import threading
import time
import types
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection
from typing import Any, Optional

import cloudpickle
import numpy as np

from baselines_tf2.engine import forks, launcher
from baselines_tf2.envs.vec_env import unguarded
from baselines_tf2.envs.vec_env.crew import Crew, dumps, failure

CLOSE_SECONDS = 5.0
_setups: list[Callable[[], None]] = []
_importing_script = False
_starting = forks.safe_lock()


def add_worker_setup(setup: Callable[[], None]) -> None:
    """Have every new worker call ``setup()`` before it imports the script or unpickles its env's function.

    :param setup: a function that can be imported by name. Forked workers inherit its effects and skip it.
    """
    if setup not in _setups:
        _setups.append(setup)


def choose_start_method(start_method: Optional[str]) -> str:
    """The method asked for, else ``$DEFAULT_START_METHOD``, else the safest that gives workers the running script."""
    if _importing_script:
        raise RuntimeError(
            "Each worker imports the script, and the script then starts workers again. Put its top-level code under "
            '`if __name__ == "__main__":`, or pass start_method="fork" where the system has it.'
        )
    available = multiprocessing.get_all_start_methods()
    chosen = _asked_for(start_method)
    if chosen and chosen not in available:
        raise ValueError(f"This system has no start method {chosen!r}. Use one of {available}.")
    if not chosen and "fork" in available and unguarded.script_lacks_guard():
        return "fork"
    return chosen or ("forkserver" if "forkserver" in available else "spawn")


def plan_start(start_method: Optional[str], factories: Sequence[Callable[[], Any]]) -> tuple[str, bool]:
    """The start method for these envs, and whether their workers get the script, by a fork or by importing it."""
    chosen = choose_start_method(start_method)
    if chosen != "fork" or _asked_for(start_method) or unguarded.should_fork(factories):
        return chosen, True
    return "forkserver", False


def _asked_for(start_method: Optional[str]) -> Optional[str]:
    return start_method or os.environ.get("DEFAULT_START_METHOD")


def start_worker(
    factory: Callable[[], Any],
    start_method: str,
    with_script: bool = True,
    more: Sequence[Callable[[], Any]] = (),
    memory: Optional[Connection] = None,
) -> tuple[Any, Connection]:
    """Start a worker that makes one env at once, and each of ``more`` when it is asked to.

    Its first reply is that of :meth:`Crew.add`. Returns the process and our end of its pipe.
    """
    context: Any = multiprocessing.get_context(start_method)
    with _starting:
        recipe = [factory, *more] if start_method == "fork" else _recipe([factory, *more], with_script)
        ours, theirs = context.Pipe()
        process = context.Process(target=_work, args=(theirs, recipe, memory), daemon=True)
        script = sys.modules["__main__"]
        try:
            if start_method != "fork":
                # multiprocessing would import the script before the setups have run, so the worker does that itself.
                sys.modules["__main__"] = types.ModuleType("__main__")
            process.start()
        finally:
            sys.modules["__main__"] = script
            theirs.close()
    return process, ours


def _recipe(factories: Sequence[Callable[[], Any]], with_script: bool) -> tuple[bytes, dict[str, str], list[bytes]]:
    try:
        pickled = [cloudpickle.dumps(factory) for factory in factories]  # One by one, so that they share no object.
    except Exception as error:
        raise TypeError(
            f"A function of env_fns cannot be sent to its worker: {error}. Create the environment, and any open files, "
            "locks or models that it uses, inside the function, or use DummyVecEnv."
        ) from error
    if not with_script:
        return cloudpickle.dumps([*_setups, unguarded.registrations()]), {}, pickled
    preparation = multiprocessing.spawn.get_preparation_data("worker")
    script = {key: value for key, value in preparation.items() if key.startswith("init_main")}
    return cloudpickle.dumps(_setups), script, pickled


def _follow(recipe: Any) -> Iterator[Callable[[], Any]]:
    """Prepare this process, and return the functions that make its envs."""
    global _importing_script
    if isinstance(recipe, list):
        np.random.seed()  # Forked workers would otherwise all draw the same numbers.
        return iter(recipe)
    setups, script, pickled = recipe
    for setup in pickle.loads(setups):
        setup()
    _importing_script = True
    multiprocessing.spawn.prepare(script)
    _importing_script = False
    return map(pickle.loads, pickled)


def _work(pipe: Connection, recipe: Any, memory: Optional[Connection]) -> None:
    """Answer each ``(method, args)`` with what that method of a :class:`Crew` returns."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which may want to save and go on.
    if callable(signal.getsignal(signal.SIGTERM)):  # With the parent's handler, it might outlast the parent's exit.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
    launcher.leave_job()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with contextlib.suppress(EOFError, ConnectionError):
        try:
            crew = Crew(_follow(recipe), memory)
        except Exception as error:
            pipe.send_bytes(dumps([failure(error)]))
            return
        method, args = "add", ()
        while True:
            pipe.send_bytes(dumps(getattr(crew, method)(*args)))
            if method == "close":
                return
            method, args = pickle.loads(pipe.recv_bytes())


def _end_with_parent() -> None:
    """Leave no orphan, even if the parent is killed while the env is stuck in a step."""
    parent: Any = multiprocessing.parent_process()
    first = os.getppid()
    while parent.is_alive() and os.getppid() == first:  # Other forks of the parent can make it seem alive.
        parent.join(1.0)
    time.sleep(0.2)  # An idle worker sees its pipe close and ends in the ordinary way.
    os._exit(1)
