"""The loss of TQC's critics (Kuznetsov et al. 2020, section 3.2)."""

from baselines_tf2.engine.backend import tf


def lowest_atoms(quantiles: tf.Tensor, n_dropped: int) -> tf.Tensor:
    """``[batch, atoms - n_dropped]``: each row of ``[batch, atoms]`` in rising order, without its highest values."""
    return -tf.math.top_k(-quantiles, quantiles.shape[1] - n_dropped).values


def quantile_huber_loss(quantiles: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
    """The mean over all pairs of a quantile and a target of their Huber loss, weighted by the target's side.

    :param quantiles: ``[batch, quantiles]``, for the middles of equal slices of probability.
    :param targets: ``[batch, atoms]``, equally likely. No gradient reaches them.
    """
    levels = (tf.range(quantiles.shape[1], dtype=tf.float32)[:, None] + 0.5) / quantiles.shape[1]
    errors = tf.stop_gradient(targets[:, None, :] - quantiles[:, :, None])
    slopes = tf.where(errors < 0, 1 - levels, levels) * tf.clip_by_value(errors, -1.0, 1.0)
    loss = tf.reduce_mean(slopes * (errors - 0.5 * tf.clip_by_value(errors, -1.0, 1.0)))
    # This term is zero and carries the gradient, so that none has to be taken through the table of all pairs.
    return loss - tf.reduce_mean(tf.reduce_mean(slopes, axis=2) * (quantiles - tf.stop_gradient(quantiles)))
