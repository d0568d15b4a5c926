"""An environment in the middle of its episodes, as every training loop steps it."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, Optional

import numpy as np

from baselines_tf2._overrides import replaced
from baselines_tf2.engine.inference import quick_total
from baselines_tf2.engine.state import NonFiniteError
from baselines_tf2.envs.action_masks import checked_masks
from baselines_tf2.envs.casts import Caster
from baselines_tf2.envs.vec_env import VecEnv, position, unwrap_vec_normalize
from baselines_tf2.experience.episodes import EpisodeTracker
from baselines_tf2.networks.packing import Packing, in_order


def require_finite(kind: str, values: np.ndarray) -> None:
    """Raise if a batch of observations or rewards holds NaN or infinity."""
    if values.dtype.kind == "f" and not math.isfinite(quick_total(values)) and not np.isfinite(values).all():
        env, *entry = np.argwhere(~np.isfinite(values))[0].tolist()
        where = f" at index {', '.join(map(str, entry))}" if entry else ""
        raise NonFiniteError(
            f"env {env} returned a non-finite {kind} ({values[(env, *entry)]}{where}). "
            "Fix the environment; VecCheckNan shows the action that led to it."
        )


def _require_finite_leaves(space: Any, observations: Any) -> None:
    for leaf in in_order(space, observations) if isinstance(observations, (dict, tuple)) else [observations]:
        require_finite("observation", np.asarray(leaf))


class Stepper:
    """Owns the latest observations, counts episodes and refuses non-finite values.

    It carries on from one ``learn`` to the next, unless somebody else has moved the env in between.

    :param dtype: the observations' type in the network. If it is an integer's, ``caster`` reports what it loses.
    :param packing: if given, ``observations`` are its rows, and ``unpacked`` is what the env gave.
    """

    def __init__(
        self,
        env: VecEnv,
        episodes: EpisodeTracker,
        dtype: Optional[np.dtype] = None,
        caster: Optional[Caster] = None,
        packing: Optional[Packing] = None,
    ) -> None:
        self.env = env
        self.episodes = episodes
        self.normalizer = unwrap_vec_normalize(env)
        self.observations: Any = None
        self._dtype, self._declared = dtype, env.observation_space.dtype
        self._caster = caster if dtype is not None and dtype.kind != "f" and packing is None else None
        self.packing, self.unpacked, self.masks = packing, None, None
        if packing is not None and packing.mask_size:
            env.track_action_masks()
        self._checks_masks = packing is not None and replaced(env, "action_masks")
        self._left_at: Optional[Hashable] = None

    def take_up(self) -> bool:
        """Get ready to step, and return whether that took a reset."""
        left_at, self._left_at = self._left_at, None
        if left_at is not None and left_at == (position(self.env),):
            return False
        self.episodes.abandon()
        self._take(self.env.reset())
        self._check_observations()
        return True

    def put_down(self) -> None:
        """Note where the env stands. After an exception this is not called, so the next ``take_up`` resets."""
        self._left_at = (position(self.env),)

    def step(
        self, actions: np.ndarray, writer: Optional[Any], timestep: int
    ) -> tuple[np.ndarray, np.ndarray, Sequence[dict], Sequence[int]]:
        """Step the env, and leave its new observations in ``observations``.

        :param writer: TensorBoard's, for the episodes that end at this ``timestep``.
        :return: the rewards, dones and infos, and the indices of the envs that are done.
        """
        normalizer = self.normalizer
        sound = () if normalizer is None else [(x, vars(x).copy()) for x in normalizer.statistics()]
        observations, rewards, dones, infos = self.env.step(actions)
        self._take(observations)
        dones = np.asarray(dones)
        raw_rewards = np.asarray(rewards if normalizer is None or normalizer.old_rews is None else normalizer.old_rews)
        if raw_rewards.size != len(dones):
            raise ValueError(
                f"The env returned rewards of shape {raw_rewards.shape}, but training needs one number for each of its "
                f"{len(dones)} members. Sum them, or choose among them, in a wrapper."
            )
        try:
            self._check_observations()
            require_finite("reward", raw_rewards)
        except NonFiniteError:
            for statistics, moments in sound:  # the weights are of no use without them
                vars(statistics).update(moments)
            raise
        ended = dones.nonzero()[0].tolist()
        self.episodes.step(raw_rewards, ended, infos, writer, timestep)
        return rewards, dones, infos, ended

    def _take(self, observations: Any) -> None:
        packing = self.packing
        if packing is None:
            self.observations = np.asarray(observations)
            return
        self.unpacked, self.masks = observations, self.env.action_masks() if packing.mask_size else None
        if self._checks_masks and packing.mask_size:
            self.masks = checked_masks(self.env.action_space, self.masks, type(self.env).__name__)
        self.observations = packing.pack(observations, self.masks)

    def _check_observations(self) -> None:
        if self.normalizer is not None:  # it would clip an infinity, and spread a NaN over all envs
            _require_finite_leaves(self.normalizer.observation_space, self.normalizer.old_obs)
        if self.packing is not None and self.packing.dtype.kind != "f":
            _require_finite_leaves(self.packing.space, self.unpacked)
        require_finite("observation", self.observations)
        if self._caster is not None and self.observations.dtype != self._declared:
            self._caster(self.observations, self._dtype)
