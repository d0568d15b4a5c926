"""Where a model meets its env: taking on another one, and taking observations of it."""

import warnings
from typing import Any, Optional

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv

from baselines_tf2.envs.action_masks import checked_masks
from baselines_tf2.envs.spaces import check_spaces
from baselines_tf2.envs.vec_env import VecEnv, as_vec_env
from baselines_tf2.envs.vec_env.vec_normalize import trained_normalizer
from baselines_tf2.experience.episodes import EpisodeTracker
from baselines_tf2.networks.packing import Packing


def attach(model: Any, env: Optional[Any]) -> None:
    """Check an env against a model, and make it the one that the model trains on."""
    if env is None:
        if model._env is not None:
            raise ValueError("set_env needs an environment to replace the current one, but got None.")
        return
    vec_env = as_vec_env(env)
    if model.observation_space is None:
        model.observation_space, model.action_space = vec_env.observation_space, vec_env.action_space
    check_spaces("observation", model.observation_space, vec_env.observation_space)
    check_spaces("action", model.action_space, vec_env.action_space)
    model._normalization = model._current_normalization()
    statistics = model._normalization
    if statistics and statistics["norm_obs"] and statistics["obs_rms"] and trained_normalizer(vec_env) is None:
        warnings.warn(
            "The model was trained on normalized observations, but this env has no statistics to normalize with. "
            "Put the statistics back around it with model.restore_normalization(env).",
            stacklevel=3,
        )
    plain = not isinstance(env, (str, VecEnv, VectorEnv))
    model._env, model._vec_env = env if plain and not model._requires_vec_env else vec_env, vec_env
    model.n_envs = vec_env.num_envs
    model.episodes = EpisodeTracker(model.n_envs)


def as_batch(model: Any, observation: Any, action_masks: Optional[Any] = None) -> tuple[np.ndarray, bool]:
    """Observations with a leading batch axis, and whether they came with one."""
    space = model.observation_space
    is_pair = isinstance(observation, tuple) and len(observation) == 2 and isinstance(observation[1], dict)
    if is_pair and not (isinstance(space, spaces.Tuple) and len(space) == 2 and isinstance(space[1], spaces.Dict)):
        raise ValueError("Got what gymnasium's reset() returns, not an observation. Write obs, info = env.reset().")
    packing = model.policy_object.packing
    if action_masks is not None and not (packing and packing.mask_size):
        raise ValueError(f"action_masks needs a model with mask_actions=True, which {model._name}.load takes too.")
    if packing is not None:
        return _as_rows(model, packing, observation, action_masks)
    dtype, shape = model.policy_object.ob_dtype, model.observation_space.shape
    array = model.caster(observation, dtype)
    if array.shape == shape:
        return array[None], False
    if array.shape[1:] != shape:
        raise ValueError(
            f"Unexpected observation shape {array.shape}: the model takes one observation of shape {shape}, "
            "or a batch of them along a first axis."
        )
    return array, True


def _as_rows(model: Any, packing: Packing, observation: Any, action_masks: Optional[Any]) -> tuple[np.ndarray, bool]:
    if isinstance(observation, np.ndarray) and observation.shape[1:] == packing.shape:  # the library's own, from replay
        return observation, True
    observations, batched = packing.checked(observation)
    rows = packing.pack(observations)
    if action_masks is not None:
        masks = checked_masks(model.action_space, action_masks, "action_masks")
        if len(masks) not in (1, len(rows)):
            raise ValueError(f"Got {len(masks)} action_masks for {len(rows)} observations. Give one, or one for each.")
        rows[:, -packing.mask_size :] = masks
    elif packing.mask_size:
        warnings.warn(
            "The model was trained with action masks, and has learned nothing about forbidden actions. Pass "
            "action_masks=, or it may choose one.",
            stacklevel=5,
        )
    return rows, batched
