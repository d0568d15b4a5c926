"""The members that live in one worker of a SubprocVecEnv, and their answers to its requests."""

import pickle
import traceback
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection
from typing import Any, Optional

import cloudpickle

from baselines_tf2.envs.vec_env.member import Description, Member
from baselines_tf2.envs.vec_env.shared_batch import deposit, map_batch
from baselines_tf2.envs.vec_env.sharing import shares_process


class Crew:
    """Each method returns a list of pickled answers: ``(True, result)`` or ``(False, (error, traceback))``.

    Members get their arguments, and give their answers, in a pickle each. So they share no object, and one member's
    error keeps no other from its turn. While masks are tracked, the answer to a step or a reset also has the mask.
    """

    def __init__(self, factories: Iterator[Callable[[], Any]], memory: Optional[Connection]) -> None:
        self._factories, self._memory = factories, memory
        self._members: list[Member] = []
        self._batch: Any = None
        self._rows: Sequence[int] = ()

    def add(self) -> list[bytes]:
        """Make the next env. Answers with its description, whether it shares a process, and whether it is a new one."""
        return [_answer(self._add)]

    def _add(self) -> tuple[tuple[Description, bool, bool]]:
        member = Member(next(self._factories)())
        is_new = all(member.odometer is not other.odometer for other in self._members)
        self._members.append(member)
        return ((member.describe(), shares_process(member.env), is_new),)

    def share(self, layout: bytes, rows: Sequence[int]) -> list[bytes]:
        """Write observations to these rows of a shared batch, whose space and size are pickled in ``layout``."""

        def attach() -> tuple[None]:
            self._batch, self._rows = map_batch(self._memory, *pickle.loads(layout)), rows
            return (None,)

        return [_answer(attach)]

    def step(self, actions: bytes, auto_reset: bool) -> list[bytes]:
        """Step every member. An observation in an answer is what :func:`deposit` has left of it."""
        try:
            each = pickle.loads(actions)
        except Exception as error:
            return [failure(error)]
        parts = zip(self._members, self._rows, each, strict=True)
        return [_answer(self._step, *part, auto_reset, what="The step's info or observation") for part in parts]

    def _step(self, member: Member, row: int, action: Any, auto_reset: bool) -> tuple[Any, ...]:
        observation, reward, done, info = member.step(action, auto_reset)
        return _with_mask(member, (deposit(self._batch, row, observation), reward, done, info))

    def ask(self, method: str, requests: Sequence[tuple[int, bytes]]) -> list[bytes]:
        """Call a method of :class:`Member` for each pair of a place in this crew and pickled arguments."""

        def call(member: Member, args: bytes) -> tuple[Any, ...]:
            result = getattr(member, method)(*pickle.loads(args))
            return _with_mask(member, result) if method == "reset" else (result,)

        return [_answer(call, self._members[place], args) for place, args in requests]

    def close(self) -> list[bytes]:
        return self.ask("close", [(place, dumps(())) for place in range(len(self._members))])


def _with_mask(member: Member, result: Any) -> tuple[Any, ...]:
    return (result,) if member.tracked_as is None else (result, member.action_mask())


def _answer(function: Callable[..., tuple[Any, ...]], *args: Any, what: str = "The result") -> bytes:
    try:
        return _success(what, *function(*args))
    except Exception as error:
        return failure(error)


def dumps(message: Any) -> bytes:
    """Pickle a message, by the slower cloudpickle only if it holds something like a lambda."""
    try:
        return pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    except (pickle.PicklingError, AttributeError):
        return cloudpickle.dumps(message)


def _success(what: str, *results: Any) -> bytes:
    try:
        return dumps((True, *results))
    except (TypeError, pickle.PicklingError) as error:
        raise TypeError(
            f"{what} holds something that cannot be sent from the worker: {error}. "
            "Leave that out, or use DummyVecEnv, which passes it on."
        ) from error


def failure(error: Exception) -> bytes:
    """The answer that reports the exception which is being handled."""
    text = traceback.format_exc()
    try:
        reply = dumps((False, (error, text)))
        pickle.loads(reply)
    except Exception:  # Not every exception survives pickling.
        reply = dumps((False, (RuntimeError(f"{type(error).__name__}: {error}"), text)))
    return reply
