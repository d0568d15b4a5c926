"""The step of a VecNormalize, in a graph. As in the wrapper, statistics are float64."""

from typing import Any, NamedTuple, Optional

import numpy as np

from baselines_tf2.engine.backend import tf
from baselines_tf2.envs.normalization import Operations, discounted, scaled
from baselines_tf2.envs.running_mean_std import RunningMeanStd
from baselines_tf2.envs.vec_env import VecNormalize
from baselines_tf2.experience.compiled_rollout.protocol import GraphStep

_TENSORS = Operations(tf.sqrt, tf.clip_by_value)


class Normalization(NamedTuple):
    """A VecNormalize's numbers, under its own names. Statistics are a mean, a variance and a count."""

    obs_rms: tuple[Any, Any, Any]
    ret_rms: tuple[Any, Any, Any]
    ret: Any
    clip_obs: Any
    clip_reward: Any
    gamma: Any
    epsilon: Any


def read_normalization(wrapper: VecNormalize) -> Normalization:
    """The wrapper's current numbers."""
    statistics = [tuple(map(_as_float64, (x.mean, x.var, x.count))) for x in (wrapper.obs_rms, wrapper.ret_rms)]
    return Normalization(*statistics, *(_as_float64(getattr(wrapper, name)) for name in Normalization._fields[2:]))


def switches(wrapper: Optional[VecNormalize]) -> Optional[tuple[bool, ...]]:
    """The wrapper's settings that shape the graph."""
    return None if wrapper is None else (wrapper.training, wrapper.norm_obs, wrapper.norm_reward)


def _as_float64(value: Any) -> np.ndarray:
    return np.asarray(value, np.float64)  # np.float64 would turn an array of one entry into a number


def write_normalization(wrapper: VecNormalize, numbers: Normalization, step: GraphStep) -> None:
    """Leave the wrapper as its own steps would have, the last of which was ``step``. All values are arrays."""
    for statistics, (mean, var, count) in ((wrapper.obs_rms, numbers.obs_rms), (wrapper.ret_rms, numbers.ret_rms)):
        statistics.mean, statistics.var, statistics.count = mean, var, float(count)
    wrapper.ret, wrapper.old_obs, wrapper.old_rews = numbers.ret, step.observations.copy(), step.rewards


def normalize_step(wrapper: VecNormalize, numbers: Normalization, step: GraphStep) -> tuple[Normalization, GraphStep]:
    """The new numbers, and the step as the policy sees it. Only the wrapper's three switches are read."""
    rewards = tf.cast(step.rewards, tf.float64)
    if wrapper.training:
        ret = discounted(numbers.ret, numbers.gamma, rewards)
        obs_rms = _updated(numbers.obs_rms, tf.cast(step.observations, tf.float64))
        numbers = numbers._replace(ret=ret, obs_rms=obs_rms, ret_rms=_updated(numbers.ret_rms, ret))

    def standardized(raw: tf.Tensor) -> tf.Tensor:
        mean, var, _ = numbers.obs_rms
        return scaled(tf.cast(raw, tf.float64) - mean, var, numbers.epsilon, numbers.clip_obs, _TENSORS)

    if wrapper.norm_obs:
        final = standardized(step.final_observations)
        step = step._replace(observations=standardized(step.observations), final_observations=final)
    if wrapper.norm_reward:
        rewards = scaled(rewards, numbers.ret_rms[1], numbers.epsilon, numbers.clip_reward, _TENSORS)
        step = step._replace(rewards=tf.cast(rewards, tf.float32))
    return numbers._replace(ret=tf.where(step.dones, tf.zeros_like(numbers.ret), numbers.ret)), step


def _updated(moments: tuple[Any, Any, Any], rows: tf.Tensor) -> tuple[Any, Any, Any]:
    statistics = RunningMeanStd()
    statistics.mean, statistics.var, statistics.count = moments
    statistics.update_from_moments(*tf.nn.moments(rows, [0]), rows.shape[0])
    return statistics.mean, statistics.var, statistics.count
