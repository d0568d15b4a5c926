"""N-step returns: which transition of a replay buffer follows which, and samples that span several of them.

A buffer's ``gaps`` say for each slot how many slots later the episode goes on, and are 0 where it does not, or not yet.
A transition is replaced before the one that follows it, so a gap never leads to a stranger.
"""

from typing import Any, Optional

import numpy as np

from baselines_tf2._overrides import replaced
from baselines_tf2.experience.buffers import EpisodicBuffer, ReplayBuffer


def refusal(cause: str) -> ValueError:
    """The error for something that n-step returns cannot go together with."""
    return ValueError(f"n_step_returns cannot follow the episodes, because {cause}. Set n_step_returns=1.")


def check_buffer(buffer: Any) -> None:
    """Raise unless a model can draw n-step samples from the buffer."""
    name = type(buffer).__name__
    if isinstance(buffer, EpisodicBuffer):
        raise refusal(f"HER's {name} mixes relabelled steps into them")
    if not isinstance(buffer, ReplayBuffer) or replaced(buffer, "sample", "_encode_sample"):
        raise refusal(f"the buffer {name} samples in its own way")
    if buffer._listed is not None:
        raise refusal(f"the buffer {name} keeps its transitions in a list")


def _gaps(buffer: ReplayBuffer) -> np.ndarray:
    """With an entry for each slot in use."""
    gaps = np.zeros(0, np.int32) if buffer.gaps is None else buffer.gaps
    if len(gaps) < buffer._count():
        gaps = buffer.gaps = np.pad(gaps, (0, min(2 * buffer._count(), buffer.buffer_size) - len(gaps)))
    return gaps


def link(buffer: ReplayBuffer, earlier: Any, later: np.ndarray) -> None:
    """Note that some transitions go on with others. They are numbered as ``n_added`` counts, and -1 is none."""
    ages = buffer.n_added - earlier
    held = (earlier >= 0) & (later >= 0) & (ages <= buffer._count())
    _gaps(buffer)[(buffer._next_idx - ages[held]) % buffer.buffer_size] = (later - earlier)[held]


def sample(
    buffer: ReplayBuffer, batch_size: int, n_steps: int, gamma: float, env: Optional[Any] = None, **options: Any
) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
    """The buffer's ``sample``, where each row spans ``n_steps`` steps, or as many as its episode has in the buffer.

    :return: the sample, with the discounted sum of the rewards and the last step's next observation and done; and
        ``gamma`` to the power of each row's number of steps.
    """
    slots, *extras = buffer._choose(batch_size, **options)
    observations, actions, rewards, following, dones = buffer._columns
    path, taken = np.empty((n_steps, batch_size), np.intp), np.ones((n_steps, batch_size), bool)
    path[0], last, gaps = slots, slots, _gaps(buffer)
    for step in range(1, n_steps):
        gap = gaps[last] * (dones[last].ravel() == 0)
        last = path[step] = (last + gap) % buffer.buffer_size
        taken[step] = gap
    earned = buffer._normalize_reward(rewards[path.ravel()], env).reshape(path.shape)
    returns = gamma ** np.arange(n_steps) @ np.where(taken, earned, 0)
    before, after = (buffer._normalize_obs(x, env) for x in (observations.take(slots, 0), following.take(last, 0)))
    return (before, actions[slots], returns, after, dones[last], *extras), gamma ** taken.sum(axis=0)
