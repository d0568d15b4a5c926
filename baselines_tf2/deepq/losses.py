"""The pieces of DQN's loss. Q-values are ``[batch, actions]``."""

from typing import Optional

from baselines_tf2.engine.backend import tf


def chosen(q_values: tf.Tensor, actions: tf.Tensor) -> tf.Tensor:
    """``[batch]``, each row's value of one action."""
    return tf.reduce_sum(q_values * tf.one_hot(actions, q_values.shape[1]), axis=1)


def best_values(target_q: tf.Tensor, online_scores: Optional[tf.Tensor]) -> tf.Tensor:
    """``[batch]``, the target network's value of the best action.

    :param online_scores: if given, these choose the action (van Hasselt et al. 2016).
    """
    if online_scores is None:
        return tf.reduce_max(target_q, axis=1)
    return chosen(target_q, tf.argmax(online_scores, axis=1))


def huber(errors: tf.Tensor) -> tf.Tensor:
    """Half the square of each error within -1 and 1, and linear beyond."""
    sizes = tf.abs(errors)
    return tf.where(sizes < 1, 0.5 * tf.square(errors), sizes - 0.5)
