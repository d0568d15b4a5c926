"""PPO's losses. Tensors are ``[batch]`` and results are scalars."""

from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.optimizers import Scalar


def clipped_policy_loss(log_ratio: tf.Tensor, advantages: tf.Tensor, cliprange: Scalar) -> tf.Tensor:
    """The clipped surrogate (Schulman et al. 2017, eq. 7), negated so that lower is better.

    :param log_ratio: the taken actions' log-probabilities now, minus those under the policy that took them.
    :param advantages: used as given: the caller normalizes them.
    """
    ratio = tf.exp(log_ratio)
    bounded = tf.clip_by_value(ratio, 1.0 - cliprange, 1.0 + cliprange)
    return -tf.reduce_mean(tf.minimum(ratio * advantages, bounded * advantages))


def clipped_value_loss(values: tf.Tensor, old_values: tf.Tensor, returns: tf.Tensor, cliprange: Scalar) -> tf.Tensor:
    """Half the squared error, where moving further than ``cliprange`` from ``old_values`` earns nothing more.

    :param cliprange: a negative one turns the clipping off.
    """
    bounded = tf.where(cliprange < 0, values, old_values + tf.clip_by_value(values - old_values, -cliprange, cliprange))
    return 0.5 * tf.reduce_mean(tf.maximum(tf.square(values - returns), tf.square(bounded - returns)))


def clipped_fraction(log_ratio: tf.Tensor, cliprange: Scalar) -> tf.Tensor:
    """The share of the probability ratios that lie outside the clip range."""
    return tf.reduce_mean(tf.cast(tf.abs(tf.exp(log_ratio) - 1.0) > cliprange, tf.float32))
