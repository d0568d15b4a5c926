"""Members that run in worker processes."""

import contextlib
import itertools
import os
import pickle
import time
import weakref
from collections.abc import Callable, Iterable, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any, Optional

import cloudpickle
import numpy as np

from baselines_tf2.engine.interrupts import in_one_piece
from baselines_tf2.envs.vec_env import worker
from baselines_tf2.envs.vec_env.base_vec_env import AlreadySteppingError, NotSteppingError, StepResult
from baselines_tf2.envs.vec_env.crew import dumps
from baselines_tf2.envs.vec_env.member import Description, MemberVecEnv, check_factories
from baselines_tf2.envs.vec_env.shared_batch import SHARED, map_batch, open_memory, withdraw
from baselines_tf2.envs.vec_env.sharing import usable_cores
from baselines_tf2.envs.vec_env.util import copy_batch

# How long the first envs have to say that they share a process. Players of one game may be waiting for the others.
_PATIENCE = 20.0


class SubprocVecEnv(MemberVecEnv):
    """Steps its members in parallel, which pays when a step costs much more than a message between processes.

    An exception in a member is raised again here, with the worker's traceback as a note.

    :param env_fns: for each member, a function that returns a new environment.
    :param start_method: by default ``$DEFAULT_START_METHOD``, else ``"forkserver"``, else ``"spawn"``; but
        ``"fork"`` for a script with no ``if __name__ == "__main__":``, which the other two cannot run. Once
        TensorFlow has started, such a script gets ``"forkserver"`` workers that do not import it.
    :param auto_reset: whether a finished member restarts at once, or waits for ``reset_envs``.
    :param n_workers: the number of processes among which the members are divided. By default, envs that keep their
        state to themselves share one for each core, and all others get one each. The first kind are the envs and
        wrappers of gymnasium, ale-py and this library, and those with the attribute ``shares_process = True``.
    """

    def __init__(
        self,
        env_fns: Iterable[Callable[[], Any]],
        start_method: Optional[str] = None,
        auto_reset: bool = True,
        n_workers: Optional[int] = None,
    ) -> None:
        factories = check_factories(env_fns)
        if n_workers is not None and (not isinstance(n_workers, (int, np.integer)) or n_workers < 1):
            raise ValueError(f"n_workers is a number of processes, 1 or more, or None to choose it, not {n_workers!r}.")
        self._start_method, self._with_script = worker.plan_start(start_method, factories)
        self.waiting = False
        self.closed = False
        # The masks that came with the workers' latest replies. Any other request may change them.
        self._masks: dict[int, Any] = {}
        try:
            descriptions = self._start(factories, n_workers)
            if descriptions is None and n_workers is not None:
                raise ValueError(
                    "Several functions of env_fns return one and the same environment object, which cannot be several "
                    "members of one worker. Create the environment inside the function, or leave n_workers out."
                )
            if descriptions is None:  # As from [lambda: env] * n. A process each gives every member its own copy.
                self._stop()
                descriptions = self._start(factories, len(factories))
            super().__init__(descriptions, auto_reset)
            self._share(self._member_space())
        except BaseException:
            self.close()
            raise

    def _start(self, factories: Sequence[Callable[[], Any]], n_workers: Optional[int]) -> Any:
        """Start the workers, and return the members' descriptions, or None if a worker got one env twice.

        Unless told their number, a worker takes further envs only while all that it has share a process. So no
        process ever holds two envs that need it for themselves.
        """
        self.processes: list[Any] = []
        self.remotes: list[Connection] = []
        # For each worker, its members, and the replies that it owes. After Ctrl-C, all but the last are stale.
        self._crews: list[list[int]] = []
        self._owed: list[int] = []
        self._memory = open_memory()
        self._stop = weakref.finalize(self, _stop_workers, os.getpid(), self.processes, self.remotes, self._memory)
        total = len(factories)
        count = min(n_workers or usable_cores(), total)
        queues = {first: list(range(first + count, total, count)) for first in range(count)}
        for first, queue in queues.items():
            self._add_worker(first, factories[first], [factories[index] for index in queue])
        found: dict[int, Description] = {}
        while queues:
            deadline = time.monotonic() + _PATIENCE
            for number, queue in list(queues.items()):
                takes_more = n_workers is not None
                if takes_more or self.remotes[number].poll(max(deadline - time.monotonic(), 0)):
                    newest = self._crews[number][-1]
                    ((found[newest], shares, is_new),) = self._receive(number, [newest])
                    if not is_new:
                        return None
                    takes_more = takes_more or shares
                if takes_more and queue:
                    self._crews[number].append(queue.pop(0))
                    self._send(number, "add")
                else:
                    for index in queues.pop(number):
                        self._add_worker(index, factories[index], [])
        for number, crew in enumerate(self._crews):
            if crew[-1] not in found:
                ((found[crew[-1]], _, _),) = self._receive(number, crew[-1:])
        return [found[index] for index in range(total)]

    def _add_worker(self, first: int, factory: Callable[[], Any], more: Sequence[Callable[[], Any]]) -> None:
        process, remote = worker.start_worker(factory, self._start_method, self._with_script, more, self._memory)
        self.processes.append(process)
        self.remotes.append(remote)
        self._crews.append([first])
        self._owed.append(1)

    def step_async(self, actions: Any) -> None:
        if self.waiting:
            raise AlreadySteppingError()
        self._check_actions(actions)
        self._check_open()
        if self._member_space() is not self._shared_space:
            self._share(self._member_space())
        self._masks.clear()
        for number, crew in enumerate(self._crews):
            theirs = actions.take(crew, 0) if type(actions) is np.ndarray else [actions[index] for index in crew]
            self._send(number, "step", dumps(theirs), self.auto_reset)
        self.waiting = True

    def _share(self, space: Any) -> None:
        """Lay out the shared memory for these observations."""
        self._batch: Any = map_batch(self._memory, space, self.num_envs)
        layout = self._dumps((space, self.num_envs))
        for number, crew in enumerate(self._crews):
            self._send(number, "share", layout, crew)
            self._receive(number, crew[:1])
        self._shared_space = space

    def step_wait(self) -> StepResult:
        if not self.waiting:
            raise NotSteppingError()
        self.waiting = False
        steps = self._gather(dict(enumerate(self._crews)))
        rests, rewards, dones, infos = zip(*[steps[index] for index in range(self.num_envs)], strict=True)
        for info in itertools.compress(infos, dones):
            self._cast_ending(info)
        if all(rest is SHARED for rest in rests):
            observations = copy_batch(self._batch)
        else:
            observations = self._stack([withdraw(self._batch, index, rest) for index, rest in enumerate(rests)])
        return observations, np.array(rewards, np.float32), np.array(dones, bool), infos

    def step(self, actions: Any) -> StepResult:
        try:
            return super().step(actions)
        except KeyboardInterrupt:
            self.waiting = False  # It may have come between the two halves.
            raise

    def _member_masks(self) -> Any:
        unknown = [index for index in range(self.num_envs) if index not in self._masks]
        asked = dict(zip(unknown, self._ask_each(unknown, "action_mask"), strict=True)) if unknown else {}
        return [asked[index] if index in asked else self._masks[index] for index in range(self.num_envs)]

    def close(self) -> None:
        """Close the environments and end the workers, by force if they take more than five seconds."""
        self.closed, self.waiting, self._batch = True, False, None
        self._stop()

    def _ask(self, method: str, arguments: Sequence[tuple[int, tuple[Any, ...]]]) -> list[Any]:
        if self.waiting and method != "reset":
            raise AlreadySteppingError()
        self.waiting = False
        distinct, asked = dict(arguments), {}
        for number, crew in enumerate(self._crews):
            places = [place for place, index in enumerate(crew) if index in distinct]
            if places:
                asked[number] = [crew[place] for place in places]
                for index in asked[number]:
                    self._masks.pop(index, None)
                self._send(number, "ask", method, [(place, self._dumps(distinct[crew[place]])) for place in places])
        replies = self._gather(asked)
        return [replies[index] for index, _ in arguments]

    def _dumps(self, value: Any) -> bytes:
        """A worker without the script can take the script's classes only by value."""
        return dumps(value) if self._with_script else cloudpickle.dumps(value)

    def _check_open(self) -> None:
        if self.closed:
            raise RuntimeError(
                "This SubprocVecEnv was closed, by close(), a dead worker or a signal. Create a new one."
            )

    def _send(self, number: int, method: str, *args: Any) -> None:
        """Have a worker call a method of its :class:`Crew`."""
        self._check_open()
        while self._owed[number]:  # Unread, a large stale reply would block the worker, and with it this message.
            self._read(number)
        in_one_piece(self._transfer, number, dumps((method, args)))

    def _read(self, number: int) -> bytes:
        remote = self.remotes[number]
        # The pipe alone would not tell of a death if the env has started a process that inherited it.
        while not remote.poll(1.0):
            if not self.processes[number].is_alive() and not remote.poll():
                raise self._death(number)
        return in_one_piece(self._transfer, number, None)

    def _transfer(self, number: int, message: Optional[bytes]) -> Any:
        """Send a message, or receive one if given None, and count it."""
        remote = self.remotes[number]
        try:
            reply = remote.recv_bytes() if message is None else remote.send_bytes(message)
            self._owed[number] += -1 if message is None else 1
        except BaseException as error:  # Half of a message may have gone through, so the pipe is of no more use.
            remote.close()
            if isinstance(error, (EOFError, OSError)) and not isinstance(error, TimeoutError):
                raise self._death(number) from None
            self.close()
            raise
        return reply

    def _gather(self, asked: dict[int, list[int]]) -> dict[int, Any]:
        """The results by member, given the members that each worker was asked about."""
        results: dict[int, Any] = {}
        for number, members in asked.items():
            results.update(zip(members, self._receive(number, members), strict=True))
        return results

    def _receive(self, number: int, members: Sequence[int]) -> list[Any]:
        results = []
        for index, answer in zip(members, pickle.loads(self._read(number)), strict=True):
            succeeded, result, *mask = pickle.loads(answer)
            if not succeeded:
                error, text = result
                error.add_note(f"\nThis was raised in the worker of environment {index}:\n{text}")
                raise error
            if mask:
                self._masks[index] = mask[0]
            results.append(result)
        return results

    def _death(self, number: int) -> EOFError:
        process, members = self.processes[number], " and ".join(map(str, self._crews[number]))
        process.join(1.0)
        code = process.exitcode
        self.close()
        cause = f"was killed by signal {-code}" if code is not None and code < 0 else f"exited with code {code}"
        return EOFError(
            f"The worker of environment {members} {cause}, so this SubprocVecEnv is now closed. Look for a crash in "
            "native code, a call to exit() or a lack of memory; DummyVecEnv runs the environment in this process."
        )


def _stop_workers(owner: int, processes: list[Any], remotes: list[Connection], memory: Optional[Connection]) -> None:
    if os.getpid() != owner:  # A forked copy of the SubprocVecEnv does not own them.
        return
    if memory is not None:
        memory.close()
    deadline = time.monotonic() + worker.CLOSE_SECONDS
    try:
        open_remotes = [remote for remote in remotes if not remote.closed]
        for remote in open_remotes:
            with contextlib.suppress(OSError):
                remote.send_bytes(dumps(("close", ())))
        while open_remotes and time.monotonic() < deadline:
            ready = wait(open_remotes, 0.1)
            for remote in [remote for remote in open_remotes if remote in ready]:
                try:
                    remote.recv_bytes()  # A worker cannot end while it is blocked on a reply.
                except (EOFError, OSError):
                    open_remotes.remove(remote)
        for process in processes:
            process.join(max(deadline - time.monotonic(), 0))
    finally:  # Ctrl-C only cuts the waiting short.
        for process, remote in zip(processes, remotes, strict=False):
            if process.is_alive():
                process.kill()
                process.join()
            remote.close()
