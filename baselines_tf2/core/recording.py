"""How the steps of an off-policy model get into its replay buffer."""

import warnings
from typing import Any, Optional

import numpy as np

from baselines_tf2._overrides import Watch
from baselines_tf2.envs.env_layers import TRUNCATED
from baselines_tf2.envs.vec_env.infos import unread_ends
from baselines_tf2.experience import n_step
from baselines_tf2.experience.buffers import EpisodicBuffer, ReplayBuffer
from baselines_tf2.experience.collector import Step

_NO_ENDINGS = (
    "bootstrap_truncated and relabelled goals learn from an episode's last observation, but the env reports none that "
    "fits, so the next episode's first stands in. Have the VecEnv or its wrapper put it in "
    "info['terminal_observation']."
)
#: The model's methods that a transition passes on its way to the buffer's ``add``.
STORING_METHODS = ("_store_transition", "replay_buffer_add")


class Recorder:
    """Stores a step of all envs in one call, unless a user's method or an episodic buffer must see each transition.

    It serves from one reset of the env to the next.
    """

    def __init__(self, model: Any) -> None:
        self._model, self._no_ends = model, np.zeros(model.n_envs)
        self._stores_differently, self._adds_differently = Watch(*STORING_METHODS), Watch("add")
        self._linked: Optional[ReplayBuffer] = None
        #: With n-step returns: the buffer's number of each env's latest transition, or -1 if its episode has ended.
        self._latest: Optional[np.ndarray] = None

    def record(self, step: Step, actions: np.ndarray) -> None:
        """Put the transitions of one step into the replay buffer."""
        model, buffer = self._model, self._model.replay_buffer
        linked = buffer if model._option("n_step_returns") > 1 else None
        if linked is not self._linked:  # a callback may assign either
            if linked is not None:
                n_step.check_buffer(buffer)
            self._linked, self._latest = linked, None if linked is None else np.full(len(actions), -1)
        terminal = self._terminal(step) if step.ended else self._no_ends
        if isinstance(buffer, ReplayBuffer) and not (self._stores_differently(model) or self._adds_differently(buffer)):
            observations, rewards, following = step.raw
            model._store_transitions(observations, actions, np.asarray(rewards), following, terminal)
            numbers = None if self._latest is None else np.arange(buffer.n_added - len(actions), buffer.n_added)
        else:
            numbers = self._record_each(step, actions, terminal)
        if numbers is not None:
            n_step.link(buffer, self._latest, numbers)
            self._latest = np.where(step.dones, -1, numbers)

    def _terminal(self, step: Step) -> np.ndarray:
        """``[envs]``: 1 where nothing is to be expected after the step."""
        model, terminal = self._model, self._no_ends.copy()
        terminal[step.ended] = 1
        if model.bootstrap_truncated:
            ends = unread_ends(step.infos)
            terminal[[x for x in step.ended if step.infos[x].get(TRUNCATED)] if ends is None else ends.truncated] = 0
        if model._collector.lacks_endings and (
            isinstance(model.replay_buffer, EpisodicBuffer) or not terminal[step.ended].all()
        ):
            warnings.warn(_NO_ENDINGS, stacklevel=2)
        return terminal

    def _record_each(self, step: Step, actions: np.ndarray, terminal: np.ndarray) -> Optional[np.ndarray]:
        """With n-step returns, return the buffer's numbers of the transitions, and -1 for one that was left out."""
        model, buffer, (observations, rewards, following) = self._model, self._model.replay_buffer, step.raw
        episodic, counts = isinstance(buffer, EpisodicBuffer), None if self._latest is None else [buffer.n_added]
        for index, (info, done) in enumerate(zip(step.infos, map(bool, terminal), strict=True)):
            if episodic:
                buffer.member = index
            model._store_transition(observations[index], actions[index], rewards[index], following[index], done, info)
            if episodic and step.dones[index]:
                buffer.end_episode()
            if counts is not None:
                counts.append(buffer.n_added)
        if counts is None:
            return None
        added = np.diff(counts)
        if added.max() > 1:
            raise n_step.refusal(f"{type(model).__name__} stores several transitions for one step")
        return np.where(added, counts[:-1], -1)
