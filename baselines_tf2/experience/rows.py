"""What an env gives, as the rows of a policy's :class:`Packing`."""

from typing import Any

import numpy as np

from baselines_tf2.envs.action_masks import TERMINAL_MASK
from baselines_tf2.envs.vec_env import VecEnv, VecNormalize, terminal_observation
from baselines_tf2.networks.packing import Packing


def last_row(packing: Any, env: VecEnv, info: dict[str, Any]) -> Any:
    """The last observation of an episode that has ended, packed if there is a ``packing``."""
    observation = terminal_observation(env, info)
    if packing is None:
        return observation
    mask = info.get(TERMINAL_MASK) if packing.mask_size else None
    return packing.pack(observation, np.reshape(mask, (1, -1)) if np.any(mask) else None)[0]


class RowNormalizer:
    """A VecNormalize as a replay buffer of rows asks it."""

    def __init__(self, normalizer: VecNormalize, packing: Packing) -> None:
        self._normalizer, self._packing = normalizer, packing

    def normalize_obs(self, rows: np.ndarray) -> np.ndarray:
        """Raw rows as the policy would see them now."""
        observations, masks = self._packing.unpack(rows)
        return self._packing.pack(self._normalizer.normalize_obs(observations), masks)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._normalizer, name)
