"""Scoring a trained model."""

from collections.abc import Callable
from typing import Any, Optional, Union

import numpy as np

from baselines_tf2 import _sb3
from baselines_tf2.envs.vec_env import DummyVecEnv, VecEnv, as_vec_env
from baselines_tf2.envs.vec_env.util import put, take
from baselines_tf2.reporting.evaluation_checks import agrees_with_monitor, check_evaluation, frozen_statistics


@_sb3.refusing("warn")
def evaluate_policy(
    model: Any,
    env: Any,
    n_eval_episodes: int = 10,
    deterministic: bool = True,
    render: bool = False,
    callback: Optional[Callable[[dict[str, Any], dict[str, Any]], Any]] = None,
    reward_threshold: Optional[float] = None,
    return_episode_rewards: bool = False,
) -> Union[tuple[float, float], tuple[list[float], list[int]]]:
    """Play episodes, and sum the rewards as ``env`` gives them.

    It warns if they are not the env's own, if the model does not get its observations normalized as in training, and
    if a running ``learn`` uses the same env. The model's own statistics stay as they are.

    Each member of a VecEnv has its share of the episodes fixed beforehand. Taking the first episodes to end would
    favour short ones.

    :param model: anything with ``predict(observation, state=, deterministic=)``; one that returns a state also gets
        ``mask``, and one with ``mask_actions`` gets the env's ``action_masks``.
    :param env: an id, an env of either API, a VecEnv or a gymnasium ``VectorEnv``.
    :param callback: called after each step as ``callback(locals(), globals())``, once for each member that counts.
        ``obs``, ``action``, ``reward``, ``done``, ``_info``, ``episode_reward`` and ``episode_length`` describe it.
    :param reward_threshold: raise AssertionError unless the mean return is above this.
    :return: the mean and standard deviation of the returns or, with ``return_episode_rewards``, each episode's
        return and length.
    """
    if n_eval_episodes < 1:
        raise ValueError(f"n_eval_episodes must be at least 1, not {n_eval_episodes}.")
    vec_env = as_vec_env(env)
    n_envs = vec_env.num_envs
    plain = isinstance(vec_env, DummyVecEnv) and not isinstance(env, VecEnv)
    if plain:  # It is reset only to begin an episode, and is left as its last one ended.
        vec_env.auto_reset = False
    remaining = (int(n_eval_episodes) + np.arange(n_envs)[::-1]) // n_envs
    in_own_units = check_evaluation(model, vec_env)
    masked = getattr(model, "mask_actions", False) is True
    if masked:
        vec_env.track_action_masks()
    returns, magnitudes, lengths = np.zeros(n_envs), np.zeros(n_envs), np.zeros(n_envs, int)
    episode_rewards: list[float] = []
    episode_lengths: list[int] = []
    with frozen_statistics(model, vec_env):
        observations, state, dones = vec_env.reset(), None, np.zeros(n_envs, bool)
        while remaining.any():
            options = {"deterministic": deterministic, **({"action_masks": vec_env.action_masks()} if masked else {})}
            actions, state = _predict(model, observations, state, dones, options, plain)
            observations, rewards, dones, infos = vec_env.step(actions)
            dones = np.asarray(dones, bool)
            returns += rewards
            magnitudes += np.abs(rewards)
            lengths += 1
            if callback is not None:
                for index in np.flatnonzero(remaining):
                    # As Stable Baselines had it: a VecEnv's values are batches of one, a plain env's are bare.
                    row = index if plain else slice(index, index + 1)
                    step = {
                        "obs": take(observations, row),
                        "new_obs": take(observations, row),
                        "i": len(episode_rewards),
                        "action": actions[row],
                        "reward": rewards[row],
                        "done": dones[row],
                        "_info": infos[row],
                        "info": infos[index],
                        "episode_reward": returns[index],
                        "episode_length": lengths[index] - 1,
                    }
                    callback({**locals(), **step}, globals())
            if render:
                vec_env.render()
            if dones.any():
                counted = dones & (remaining > 0)
                episode_rewards += returns[counted].tolist()
                episode_lengths += lengths[counted].tolist()
                for index in np.flatnonzero(counted):
                    in_own_units = in_own_units and agrees_with_monitor(infos[index], returns[index], magnitudes[index])
                remaining -= counted
                returns[dones], magnitudes[dones], lengths[dones] = 0, 0, 0
                again = counted & (remaining > 0)
                if not vec_env.auto_reset and again.any():
                    observations = put(observations, again, vec_env.reset_envs(again))
    mean_reward = float(np.mean(episode_rewards))
    if reward_threshold is not None and not mean_reward > reward_threshold:
        raise AssertionError(f"The mean reward, {mean_reward:.2f}, is not above the threshold {reward_threshold:.2f}.")
    if return_episode_rewards:
        return episode_rewards, episode_lengths
    return mean_reward, float(np.std(episode_rewards))


def _predict(
    model: Any, observations: Any, state: Any, dones: np.ndarray, options: dict[str, Any], plain: bool
) -> tuple[Any, Any]:
    """One action for each member. The model sees a plain env's observation as it is, not as a batch."""
    memory = {} if state is None else {"mask": dones}
    seen = take(observations, 0) if plain else observations
    actions, state = model.predict(seen, state=state, **options, **memory)
    return [actions] if plain else actions, state
