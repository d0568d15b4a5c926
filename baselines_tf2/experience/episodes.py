"""The returns and lengths of the episodes seen in training."""

import collections
from collections.abc import Iterable, Sequence
from typing import Any, Optional

import numpy as np

from baselines_tf2.envs.vec_env.infos import unread_ends
from baselines_tf2.reporting.means import safe_mean
from baselines_tf2.reporting.metrics import successes_in

WINDOW = 100


class EpisodeTracker:
    """Keeps the latest episodes as dicts with the return ``r`` and the length ``l``.

    If the env has a Monitor, these are its reports, which know the real rewards and the real ends behind any
    wrappers. Until one arrives, the tracker counts for itself.
    """

    def __init__(self, n_envs: int) -> None:
        self.buffer: collections.deque[dict[str, Any]] = collections.deque(maxlen=WINDOW)
        #: How many have ended in all.
        self.count = 0
        self._fresh: list[dict[str, Any]] = []
        self._fresh_arrays: list[tuple[np.ndarray, np.ndarray]] = []
        #: The running episodes' returns.
        self.returns = np.zeros(n_envs)
        self._first_steps = np.zeros(n_envs, np.int64)
        self._steps = 0
        self._monitored = self._holds_reports = False
        #: The returns and lengths of the episodes that the latest step ended, as counted here and not by a Monitor.
        self.just_ended: tuple[Any, Any] = ((), ())

    @property
    def fresh(self) -> list[dict[str, Any]]:
        """The episodes that have ended since the owner last emptied this list."""
        for returns, lengths in self._fresh_arrays:
            self._fresh += _as_dicts(returns, lengths)
        self._fresh_arrays = []
        return self._fresh

    @fresh.setter
    def fresh(self, episodes: list[dict[str, Any]]) -> None:
        self._fresh, self._fresh_arrays = episodes, []

    @property
    def lengths(self) -> np.ndarray:
        """The running episodes' lengths."""
        return self._steps - self._first_steps

    @lengths.setter
    def lengths(self, lengths: np.ndarray) -> None:
        self._first_steps[:] = self._steps - lengths.astype(np.int64)

    def running(self, member: int) -> tuple[float, int]:
        """The return and the length of one env's running episode."""
        return self.returns.item(member), self._steps - self._first_steps.item(member)

    def abandon(self) -> None:
        """Forget the running episodes, because the env has been reset."""
        self.returns[:] = 0
        self._first_steps[:] = self._steps

    def step(
        self, rewards: np.ndarray, ended: Sequence[int], infos: Sequence[dict], writer: Optional[Any], timestep: int
    ) -> None:
        """Count one step of every env.

        :param rewards: before normalization.
        :param ended: the envs whose episode it ended.
        :param writer: TensorBoard's, which gets each return at ``timestep``, or their mean if the env is batched.
        """
        if rewards.size == 1:
            self.returns[0] += rewards.item()  # several times quicker than adding arrays of two types
        else:
            self.returns += rewards
        self._steps += 1
        if not ended:
            return
        members, ends = np.asarray(ended), unread_ends(infos)
        returns, lengths = self.just_ended = self.returns[members], self._steps - self._first_steps[members]
        self.returns[members], self._first_steps[members] = 0, self._steps
        if ends is not None and not ends.monitored:
            self.add_counted(returns, lengths)
            if writer is not None:
                writer.add_scalars({"episode_reward": returns.mean()}, timestep)
            return
        for index, counted in zip(ended, _as_dicts(returns, lengths), strict=True):
            episode = infos[index].get("episode")
            if isinstance(episode, dict) and "r" in episode and "l" in episode:
                if not self._holds_reports and self.count:  # what was counted until now were lives, not episodes
                    self.buffer.clear()
                    self.count, self.fresh = 0, []
                self._monitored = self._holds_reports = True
                episode = dict(episode)  # the env may fill the same one again
            elif self._monitored:
                episode = None
            else:
                episode = counted
            if episode is not None:
                for success in successes_in([infos[index].get("is_success")]):
                    episode.setdefault("is_success", success)
                self.add([episode])
                if writer is not None:
                    writer.add_scalars({"episode_reward": episode["r"]}, timestep)

    def add(self, episodes: Iterable[dict[str, Any]]) -> None:
        """Record finished episodes."""
        for episode in episodes:
            self.buffer.append(episode)
            self.fresh.append(episode)
            self.count += 1

    def add_counted(self, returns: np.ndarray, lengths: np.ndarray) -> None:
        """Record any number of finished episodes. Only those that are kept or read become dicts."""
        kept = slice(-(self.buffer.maxlen or 0), None)
        self.buffer.extend(_as_dicts(returns[kept], lengths[kept]))
        self._fresh_arrays.append((returns, lengths))
        self.count += len(returns)

    def mean(self, key: str, window: int = WINDOW) -> float:
        """The mean of ``"r"`` or ``"l"`` over the latest episodes, or NaN if there is none."""
        return safe_mean([episode[key] for episode in self.buffer][-window:])

    def get_state(self) -> dict[str, Any]:
        """The finished episodes, as plain data. Values of other kinds, from ``info_keywords``, are left out."""
        plain = (str, int, float, np.number, np.bool_)
        buffer = [{key: x for key, x in episode.items() if isinstance(x, plain)} for episode in self.buffer]
        return {"buffer": buffer, "count": self.count, "monitored": self._holds_reports}

    def set_state(self, state: dict[str, Any]) -> None:
        """Take up what :meth:`get_state` returned."""
        self.buffer.extend(state["buffer"])
        self.count, self._holds_reports = state["count"], state["monitored"]


def _as_dicts(returns: np.ndarray, lengths: np.ndarray) -> list[dict[str, Any]]:
    return [{"r": r, "l": length} for r, length in zip(returns.tolist(), lengths.tolist(), strict=True)]
