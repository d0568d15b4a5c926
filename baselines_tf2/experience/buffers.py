"""Replay buffers."""

import abc
import copy
import functools
import math
import operator
import sys
import warnings
from collections.abc import Iterable, Mapping, MutableSequence, Sequence
from typing import Any, Optional

import numpy as np

from baselines_tf2.engine.interrupts import uninterrupted
from baselines_tf2.envs.vec_env.infos import copy_info
from baselines_tf2.experience import frames
from baselines_tf2.experience.segment_tree import MinSegmentTree, SumSegmentTree

_FIRST_ROWS = 64
_PARTS = ("observations", "actions", "rewards", "next observations", "dones")
_FORM = operator.attrgetter("dtype.str", "shape")


class _OtherShape(ValueError):
    """A part of a transition does not fit the array that holds the earlier ones."""


class _Transitions(MutableSequence):
    """A buffer's slots as tuples. The first change turns the buffer's arrays into a list of these."""

    def __init__(self, buffer: "ReplayBuffer") -> None:
        self._buffer = buffer

    def __len__(self) -> int:
        return self._buffer._count()

    def __getitem__(self, index: Any) -> Any:
        if self._buffer._listed is not None:
            return self._buffer._listed[index]
        slots = range(len(self))[index]
        if isinstance(slots, range):
            return [self[slot] for slot in slots]
        return tuple(copy.copy(column[slots]) for column in self._buffer._columns)

    def __setitem__(self, index: Any, value: Any) -> None:
        self._as_list()[index] = value

    def __delitem__(self, index: Any) -> None:
        del self._as_list()[index]

    def insert(self, index: int, value: Any) -> None:
        self._as_list().insert(index, value)

    def __add__(self, other: Iterable[Any]) -> list[Any]:
        return [*self, *other]

    def __radd__(self, other: Iterable[Any]) -> list[Any]:
        return [*other, *self]

    def __eq__(self, other: object) -> bool:
        return self[:] == other

    def sort(self, **options: Any) -> None:
        """Reorder the slots, as ``list.sort`` does."""
        self._as_list().sort(**options)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self[:],)

    def copy(self) -> list[Any]:
        """The slots as a list of their own."""
        return self[:]

    def _as_list(self) -> list[Any]:
        if self._buffer._listed is None:
            self._buffer._storage = self[:]
        return self._buffer._storage


class ReplayBuffer:
    """The latest ``size`` transitions, in one array for each of their five parts.

    The arrays grow as they fill, and keep the type of what is stored, so images stay bytes. Of large observations,
    each frame is held once. If a script or a subclass writes to ``_storage``, or adds what fits no such arrays, the
    buffer holds a list of tuples from then on, as Stable Baselines' did, and is slower.
    """

    #: What ``sample`` draws from; None is NumPy's global generator. A model puts its own here.
    generator: Optional[np.random.RandomState] = None
    #: How many transitions have been stored, also those that are gone.
    n_added = 0
    #: For n-step returns, which keep them: see ``experience.n_step``.
    gaps: Optional[np.ndarray] = None
    _listed: Optional[list[Any]] = None
    #: The types and shapes of the latest batch, if it went into the arrays as it was.
    _fitting: list[Any] = []

    def __init__(self, size: int) -> None:
        if size < 1:
            raise ValueError(f"A replay buffer's size must be 1 or more, but it is {size}.")
        self._maxsize = int(min(size, sys.maxsize))
        self._columns: list[Any] = []
        self._length = self._next_idx = 0

    def __len__(self) -> int:
        return self._count()

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        """Stable Baselines' pickles hold ``_storage``, which is a property here."""
        for name, value in state.items():
            setattr(self, name, value)

    @property
    def _storage(self) -> Any:
        return _Transitions(self) if self._listed is None else self._listed

    @_storage.setter
    def _storage(self, transitions: Any) -> None:
        self._listed = list(transitions) if isinstance(transitions, _Transitions) else transitions
        self._columns, self._length, self.gaps, self._fitting = [], 0, None, []

    @property
    def storage(self) -> MutableSequence[tuple[Any, ...]]:
        """The ``(observation, action, reward, next observation, done)`` in each slot."""
        return self._storage

    @property
    def buffer_size(self) -> int:
        """How many transitions fit."""
        return self._maxsize

    def can_sample(self, n_samples: int) -> bool:
        """Whether at least so many transitions are stored."""
        return len(self) >= n_samples

    def is_full(self) -> bool:
        """Whether the next transition replaces the oldest."""
        return len(self) == self.buffer_size

    def add(self, obs_t: Any, action: Any, reward: Any, obs_tp1: Any, done: Any) -> None:
        """Store a copy of one transition."""
        parts = (obs_t, action, reward, obs_tp1, done)
        try:
            rows = None if self._listed is not None or isinstance(obs_t, dict) else [np.asarray(x)[None] for x in parts]
        except ValueError:  # a part is no array, as an observation of a Tuple space need not be
            rows = None
        if rows is None or not self._write_if_fitting(rows):
            self._write_listed(copy.deepcopy(parts))

    def extend(self, obs_t: Any, action: Any, reward: Any, obs_tp1: Any, done: Any) -> None:
        """Store a batch of transitions, in order."""
        parts = [np.asarray(part) for part in (obs_t, action, reward, obs_tp1, done)]
        if any(len(part) != len(parts[0]) for part in parts):
            raise ValueError(f"extend needs five batches of one length, but got {[len(part) for part in parts]}.")
        if self._listed is not None:
            self._add_batch(parts)
        elif len(parts[0]):
            self._write(parts)

    def sample(self, batch_size: int, env: Optional[Any] = None, **_kwargs: Any) -> tuple[np.ndarray, ...]:
        """Draw uniformly, with replacement.

        :param env: a VecNormalize, whose current statistics are applied to observations and rewards.
        :return: observations, actions, rewards, next observations and dones.
        """
        return self._encode_sample(self._choose(batch_size)[0], env)

    def get_state(self) -> dict[str, Any]:
        """The contents, which share the buffer's memory. Large observations come as a ``frames.FrameColumn``."""
        if self._listed is not None:
            return {"columns": self._columns_at(range(self._count())), "next": self._next_idx}
        state = {"columns": [column[: self._length] for column in self._columns], "next": self._next_idx}
        return state if self.gaps is None else {**state, "gaps": self.gaps[: self._length]}

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Fill an empty buffer from :meth:`get_state`. If it is smaller than the source, it keeps the latest.

        A state with ``"disposable": True`` gives up its arrays, so that they need not be in memory twice.
        """
        disposable = state.get("disposable", False)
        columns = state["columns"] if disposable else list(state["columns"])
        count = len(columns[0]) if columns else 0
        if not count:
            return
        if [len(column) for column in columns] != [count] * 5:
            raise ValueError("A replay buffer's state must have five columns of one length.")
        if "gaps" in state:
            columns.append(np.pad(state["gaps"], (0, count - len(state["gaps"]))))
        same_slots = count == self._maxsize
        self._length, self._columns, self._listed, self._fitting = min(count, self._maxsize), [], None, []
        self.n_added += count + self._maxsize  # no earlier number stands for one of these
        self._next_idx = (state["next"] if same_slots else self._length) % self._maxsize
        first = 0 if same_slots else (state["next"] - self._length) % count
        while columns:
            column = columns.pop(0)
            if first or self._length < count or not disposable:
                end = first + self._length
                column = frames.joined(column[first:end], column[: max(end - count, 0)])
            self._columns.append(column)
        self.gaps = self._columns.pop() if "gaps" in state else None
        self._columns[::3] = frames.adopted(self._columns[::3], frames.FramePool(self._maxsize))

    def _count(self) -> int:
        return self._length if self._listed is None else len(self._listed)

    def _random(self) -> Any:
        if not self._count():
            raise ValueError("The replay buffer is empty. Add transitions first; can_sample tells when there are some.")
        return self.generator or np.random

    def _choose(self, batch_size: Any, **_options: Any) -> tuple[np.ndarray, ...]:
        """The slots of a sample, and whatever ``sample`` returns after the five parts."""
        slots = self._random().random_sample(batch_size)
        slots *= float(self._count())  # several times quicker than randint
        return (slots.astype(np.intp),)

    def _add_batch(self, parts: Sequence[np.ndarray]) -> None:
        """Do what ``add`` would for each row of five arrays."""
        if self._listed is not None or not self._write_if_fitting(parts):
            for transition in zip(*parts, strict=True):
                self._write_listed(copy.deepcopy(transition))

    def _write_if_fitting(self, parts: Sequence[np.ndarray]) -> bool:
        try:
            self._write(parts)
        except _OtherShape as error:
            warnings.warn(f"{error} It keeps them in a list from now on, which is slower.", stacklevel=3)
            return False
        return True

    @uninterrupted
    def _write(self, parts: Sequence[np.ndarray]) -> None:
        columns, first, count = self._columns, self._next_idx, len(parts[0])
        form, end, slots = list(map(_FORM, parts)), first + count, slice(first, first + count)
        if form != self._fitting or end > len(columns[0]):
            parts = self._make_room(parts)
            self._fitting = form if form == list(map(_FORM, parts)) else []
            if end > self._maxsize:
                slots = np.arange(first, end)[-self._maxsize :] % self._maxsize
                parts = [part[-self._maxsize :] for part in parts]
        columns[0][slots], columns[1][slots], columns[2][slots], columns[3][slots], columns[4][slots] = parts
        if self._length < end:
            self._length = min(end, self._maxsize)
        self._next_idx, self.n_added = end % self._maxsize, self.n_added + count
        if self.gaps is not None:
            self.gaps[slots if isinstance(slots, slice) else slots[slots < len(self.gaps)]] = 0
        self._filled(slots)

    def _make_room(self, parts: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Let the arrays grow, in length and in type, so that writing cannot fail. Return the parts in their shapes."""
        columns, length = self._columns, min(self._length + len(parts[0]), self._maxsize)
        if not columns:
            pool = frames.FramePool(self._maxsize)
            columns.extend(map(frames.empty_column, parts, (pool, None, None, pool, None)))
        shaped = [_reshaped(name, part, x.shape[1:]) for name, part, x in zip(_PARTS, parts, columns, strict=True)]
        rows = len(columns[0]) if length <= len(columns[0]) else min(max(2 * length, _FIRST_ROWS), self._maxsize)
        for position in reversed(range(len(columns))):  # the first one's length stands for all
            column, dtype = columns[position], np.promote_types(parts[position].dtype, columns[position].dtype)
            if rows > len(column) or dtype != column.dtype:
                columns[position] = frames.grown(column, self._length, rows, dtype)
        return shaped

    @uninterrupted
    def _write_listed(self, transition: tuple[Any, ...]) -> None:
        slot, listed = self._next_idx, self._storage
        if slot < len(listed):
            listed[slot] = transition
        else:
            listed.append(transition)
        self._next_idx, self.n_added = (slot + 1) % self._maxsize, self.n_added + 1
        self._filled(slot)

    def _filled(self, slots: Any) -> None:
        """Follows the writing of new transitions, at an index, a slice or an array of indices."""

    def _columns_at(self, slots: Any) -> list[np.ndarray]:
        if self._listed is None:
            return [column.take(slots, 0) for column in self._columns]
        return [_stacked(column) for column in zip(*(self._listed[slot] for slot in slots), strict=True)]

    def _encode_sample(self, idxes: Any, env: Optional[Any] = None) -> tuple[np.ndarray, ...]:
        observations, actions, rewards, following, dones = self._columns_at(idxes)
        observations, rewards = self._normalize_obs(observations, env), self._normalize_reward(rewards, env)
        return observations, actions, rewards, self._normalize_obs(following, env), dones

    @staticmethod
    def _normalize_obs(obs: np.ndarray, env: Optional[Any] = None) -> np.ndarray:
        return obs if env is None else env.normalize_obs(obs)

    @staticmethod
    def _normalize_reward(reward: np.ndarray, env: Optional[Any] = None) -> np.ndarray:
        return reward if env is None else env.normalize_reward(reward)


def _stacked(values: tuple[Any, ...]) -> np.ndarray:
    """An array with a row for each value, or of objects if their shapes differ."""
    try:
        return np.array(values)
    except ValueError:
        return np.fromiter(values, object, len(values))


def _reshaped(name: str, part: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A batch in its column's shape, such as rewards that each come as an array of one."""
    if math.prod(part.shape[1:]) != math.prod(shape):
        raise _OtherShape(f"The replay buffer holds {name} of shape {shape}, but is given one of {part.shape[1:]}.")
    return part.reshape(len(part), *shape)


class PrioritizedReplayBuffer(ReplayBuffer):
    """Draws in proportion to ``priority ** alpha`` (Schaul et al. 2016). A new transition gets the highest so far."""

    _it_sum = property(lambda self: self._sums, lambda self, tree: setattr(self, "_sums", tree))
    _it_min = property(lambda self: self._minima, lambda self, tree: setattr(self, "_minima", tree))

    def __init__(self, size: int, alpha: float) -> None:
        super().__init__(size)
        if not alpha >= 0:
            raise ValueError(f"alpha must be 0 (uniform draws) or more, but it is {alpha}.")
        capacity = 1 << (self._maxsize - 1).bit_length()
        self._sums, self._minima = SumSegmentTree(capacity), MinSegmentTree(capacity)
        self._alpha, self._max_priority = alpha, 1.0

    def sample(  # pytype: disable=signature-mismatch
        self, batch_size: int, beta: float = 0, env: Optional[Any] = None
    ) -> tuple[np.ndarray, ...]:
        """Draw with replacement.

        :param beta: how far the weights undo the priorities' bias, from 0 (not at all) to 1.
        :return: the five parts, then importance weights of at most 1, and the slots for :meth:`update_priorities`.
        """
        slots, weights, _ = self._choose(batch_size, beta=beta)
        return *self._encode_sample(slots, env), weights, slots

    def update_priorities(self, idxes: Any, priorities: Any) -> None:
        """Give the transitions in these slots new priorities, which must be above 0."""
        slots, priorities = np.ravel(idxes), np.asarray(priorities, np.float64).ravel()
        if slots.shape != priorities.shape or not 0 <= slots.min() <= slots.max() < len(self):
            raise ValueError(f"Expected a priority for each of some slots below {len(self)}, as sample returns them.")
        if not 0 < priorities.min() <= priorities.max() < np.inf:
            raise ValueError(
                "Priorities must be finite and above 0. Add a small constant, as prioritized_replay_eps is."
            )
        self._weigh(slots, priorities**self._alpha)
        self._max_priority = max(self._max_priority, float(priorities.max()))

    def get_state(self) -> dict[str, Any]:
        masses = self._sums[np.arange(self._count())]
        return {**super().get_state(), "masses": masses, "alpha": self._alpha, "max_priority": self._max_priority}

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Priorities are kept too if every transition keeps its slot and ``alpha`` is the same."""
        super().set_state(state)
        if state.get("alpha") == self._alpha and (len(state["masses"]), state["next"]) == (
            self._length,
            self._next_idx,
        ):
            self._weigh(np.arange(self._length), state["masses"])
            self._max_priority = state["max_priority"]
        elif self._length:
            self._weigh(np.arange(self._length), self._max_priority**self._alpha)

    def _choose(self, batch_size: int, beta: float = 0, **_options: Any) -> tuple[np.ndarray, ...]:
        slots = self._sample_proportional(batch_size)
        return slots, (self._minima.min() / self._sums[slots]) ** beta, slots

    def _sample_proportional(self, batch_size: int) -> np.ndarray:
        return self._sums.find_prefixsum_idx(self._random().random_sample(batch_size) * self._sums.sum())

    def _filled(self, slots: Any) -> None:
        if isinstance(slots, slice):  # the trees take one index several times quicker than an array
            slots = slots.start if slots.stop - slots.start == 1 else np.arange(slots.start, slots.stop)
        self._weigh(slots, self._max_priority**self._alpha)

    @uninterrupted
    def _weigh(self, slots: Any, masses: Any) -> None:
        self._sums[slots] = masses
        self._minima[slots] = masses


class EpisodicBuffer(abc.ABC):
    """Holds each env's transitions back until its episode ends, and then passes them to ``replay_buffer``."""

    #: The env that ``add`` and ``end_episode`` speak of.
    member = 0

    def __init__(self, replay_buffer: Any) -> None:
        self.replay_buffer = replay_buffer

    def __len__(self) -> int:
        return len(self.replay_buffer)

    @functools.cached_property
    def _episodes(self) -> dict[int, list[tuple[Any, ...]]]:
        return {}

    @property
    def episode_transitions(self) -> list[tuple[Any, ...]]:
        """Those of the running episode, each with its info."""
        return self._episodes.setdefault(self.member, [])

    @episode_transitions.setter
    def episode_transitions(self, transitions: list[tuple[Any, ...]]) -> None:
        self._episodes[self.member] = transitions

    def add(self, obs_t: Any, action: Any, reward: Any, obs_tp1: Any, done: Any, info: dict[str, Any]) -> None:
        """Note a copy of a transition of the running episode, which ends if ``done``."""
        parts = np.array(obs_t), np.array(action), copy.copy(reward), np.array(obs_tp1), done
        self.episode_transitions.append((*parts, None if info is None else copy_info(info)))
        if done:
            self.end_episode()

    def end_episode(self) -> None:
        """Store the running episode, if there is one."""
        try:
            if self.episode_transitions:
                self._store_episode()
        finally:
            self.episode_transitions = []

    def abandon(self) -> None:
        """Forget all running episodes, because the env has been reset."""
        self._episodes.clear()

    def can_sample(self, n_samples: int) -> bool:
        """Whether at least so many transitions are stored."""
        return self.replay_buffer.can_sample(n_samples)

    def sample(self, *args: Any, **kwargs: Any) -> tuple[np.ndarray, ...]:
        """See :meth:`ReplayBuffer.sample`."""
        return self.replay_buffer.sample(*args, **kwargs)

    @abc.abstractmethod
    def _store_episode(self) -> None:
        """Write ``episode_transitions`` to ``replay_buffer``."""
