"""The losses of Soft Actor-Critic (Haarnoja et al. 2018, eq. 5, 7 and 12).

Every tensor is ``[batch]``, but for the scalar coefficients and results.
"""

from baselines_tf2.engine.backend import tf


def critic_loss(q_values: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
    """Half the mean squared error."""
    return 0.5 * tf.reduce_mean(tf.square(q_values - targets))


def value_loss(values: tf.Tensor, least_q: tf.Tensor, log_probs: tf.Tensor, ent_coef: tf.Tensor) -> tf.Tensor:
    """Half the squared error to ``least_q - ent_coef * log_prob``, over all pairs of a row and a log-probability.

    Pairing every row with every log-probability is how Stable Baselines trained. It moves the values towards the
    batch's mean entropy bonus, and the bonus's variance only adds to the number.
    """
    mean_bonus, variance = tf.nn.moments(-ent_coef * log_probs, axes=[0])
    return critic_loss(values, tf.stop_gradient(least_q + mean_bonus)) + 0.5 * tf.stop_gradient(variance)


def policy_loss(q_values: tf.Tensor, log_probs: tf.Tensor, ent_coef: tf.Tensor) -> tf.Tensor:
    """Minus the soft value of the actor's own samples."""
    return tf.reduce_mean(ent_coef * log_probs - q_values)


def entropy_gap(log_probs: tf.Tensor, target_entropy: tf.Tensor) -> tf.Tensor:
    """How far the entropy lies above its target. Times ``log(ent_coef)`` it is that coefficient's loss."""
    return -tf.reduce_mean(log_probs) - target_entropy
