"""Steps an env for an off-policy algorithm, and turns each step into transitions."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Optional

import numpy as np

from baselines_tf2.envs.casts import Caster
from baselines_tf2.envs.nests import leaves
from baselines_tf2.envs.vec_env import VecEnv
from baselines_tf2.envs.vec_env.infos import unread_ends
from baselines_tf2.envs.vec_env.util import TERMINAL
from baselines_tf2.experience.episodes import WINDOW, EpisodeTracker
from baselines_tf2.experience.rows import RowNormalizer, last_row
from baselines_tf2.experience.stepper import Stepper, require_finite
from baselines_tf2.networks.packing import Packing
from baselines_tf2.reporting.means import safe_mean
from baselines_tf2.reporting.metrics import successes_in


class Outcome(NamedTuple):
    """Observations, rewards and next observations, a row for each env. Those of a last step are the terminal ones."""

    observations: np.ndarray
    rewards: np.ndarray
    following: np.ndarray


class Step(NamedTuple):
    """One step of every env."""

    seen: Outcome  # as the policy sees it
    raw: Outcome  # before VecNormalize, as the replay buffer keeps it
    dones: np.ndarray
    infos: Sequence[dict[str, Any]]
    ended: Sequence[int]
    has_reports: bool = True  # whether the infos can hold more than the ends of episodes


def _shapes(env: VecEnv) -> list[Any]:
    return [leaf.shape for leaf in leaves(env.observation_space).values()]


class Collector:
    """Owns the latest observations, and the returns and successes of one ``learn`` call's episodes.

    :param dtype: the observations' type in the network.
    """

    def __init__(
        self,
        env: VecEnv,
        episodes: EpisodeTracker,
        dtype: np.dtype,
        caster: Optional[Caster] = None,
        packing: Optional[Packing] = None,
    ) -> None:
        self.stepper, self._dtype = Stepper(env, episodes, dtype, caster, packing), dtype
        normalizer = self.stepper.normalizer
        stacked = normalizer is not None and _shapes(normalizer) != _shapes(env)
        #: The VecNormalize that sampled transitions go through. Under a frame stack they are stored as they were seen.
        self.normalizer: Any = None if stacked else normalizer
        if packing is not None and self.normalizer is not None:
            self.normalizer = RowNormalizer(normalizer, packing)
        self.observations = self.raw = np.zeros(0)
        #: Of the finished episodes. The returns end with that of the first env's running one, whose length follows.
        self.episode_rewards, self.episode_lengths, self.running_length = [0.0], [], 0
        self.successes: list[float] = []
        #: Whether the first observation of an episode has had to stand in for the last of the one before.
        self.lacks_endings = False

    @property
    def n_episodes(self) -> int:
        """How many episodes have ended in this call."""
        return len(self.episode_lengths)

    def mean_return(self) -> float:
        """Over the latest 100 episodes of this call."""
        return safe_mean(self.episode_rewards[-WINDOW - 1 : -1])

    def success_rate(self) -> dict[str, float]:
        """The logger's entry, if the env reports ``is_success``."""
        return {"success rate": safe_mean(self.successes[-WINDOW:])} if self.successes else {}

    def take_up(self, restart: bool) -> bool:
        """Get ready for a ``learn`` call, and return whether that took a reset, which ``restart`` asks for."""
        was_reset = self.stepper.take_up() or (restart and self.stepper.take_up())
        if was_reset:
            self.observe()
        running_return, self.running_length = self.stepper.episodes.running(0)
        self.episode_rewards, self.episode_lengths, self.successes = [running_return], [], []
        return was_reset

    def put_down(self) -> None:
        """Let the next call go on with the running episodes."""
        self.stepper.put_down()

    def step(self, actions: np.ndarray, writer: Optional[Any], timestep: int) -> Step:
        """Play actions in the env's units. :meth:`count` must follow."""
        before, raw_before = self.observations, self.raw
        rewards, dones, infos, ended = self.stepper.step(actions, writer, timestep)
        self.observe()
        following, normalizer = self.observations, self.normalizer
        if ended:
            following = self._finished(following, self.stepper.env, infos, ended)
        seen = raw = Outcome(before, rewards, following)
        if normalizer is not None:
            following = self._finished(self.raw, normalizer.venv, infos, ended)
            raw = Outcome(raw_before, normalizer.get_original_reward(), following)
        return Step(seen, raw, dones, infos, ended)

    def count(self, step: Step) -> None:
        """Take what the model's episode tracker has counted for a step into the lists that callbacks read."""
        episodes = self.stepper.episodes
        if step.ended:
            returns, lengths = episodes.just_ended
            self.episode_rewards[-1:-1] = returns.tolist()
            self.episode_lengths += lengths.tolist()
            reports = [step.infos[index].get("is_success") for index in step.ended] if step.has_reports else []
            self.successes += successes_in(reports)
            episodes.fresh = []
        self.episode_rewards[-1], self.running_length = episodes.running(0)

    def observe(self) -> None:
        """Take the stepper's observations: as the policy sees them, and ``raw`` as the replay buffer keeps them."""
        self.observations = self.raw = np.array(self.stepper.observations, self._dtype)
        if self.normalizer is not None and self.stepper.packing is not None:
            self.raw = self.stepper.packing.pack(self.normalizer.get_original_obs(), self.stepper.masks)
        elif self.normalizer is not None:
            raw = np.asarray(self.normalizer.get_original_obs())
            self.raw = np.array(raw, raw.dtype if raw.dtype.kind in "iu" else np.float32)  # images stay bytes

    def _finished(self, observations: np.ndarray, env: VecEnv, infos: Sequence[dict], ended: Sequence[int]) -> Any:
        """The observations, with the last of each ended episode in place of the first of the next."""
        if not ended:
            return observations
        observations = observations.copy()
        ends = unread_ends(infos) if self.stepper.packing is None else None
        if ends is not None and isinstance(ends.observations, np.ndarray):
            reports = [(ended, {TERMINAL: ends.observations[ended]})]  # all of them in one
        else:
            reports = [(index, infos[index]) for index in ended]
        for members, info in reports:
            try:
                observations[members] = last_row(self.stepper.packing, env, info)
            except (KeyError, TypeError, ValueError):
                # A user's own VecEnv may not report it, and their wrapper may leave it in the form from before.
                self.lacks_endings = True
        require_finite("terminal observation", observations)
        return observations
