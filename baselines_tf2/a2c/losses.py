"""The loss of A2C and ACKTR."""

from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Tensors
from baselines_tf2.engine.optimizers import Scalar


def actor_critic_losses(
    log_probs: tf.Tensor,
    entropies: tf.Tensor,
    values: tf.Tensor,
    advantages: tf.Tensor,
    returns: tf.Tensor,
    ent_coef: Scalar,
    vf_coef: Scalar,
) -> Tensors:
    """The policy gradient's surrogate, the critic's squared error and the entropy bonus (Mnih et al. 2016).

    All tensors are ``[batch]``, and no gradient reaches ``advantages`` or ``returns``.

    :return: the scalars ``loss``, ``policy_loss``, ``value_loss`` and ``policy_entropy``.
    """
    policy_loss = -tf.reduce_mean(tf.stop_gradient(advantages) * log_probs)
    value_loss = tf.reduce_mean(tf.square(values - tf.stop_gradient(returns)))
    entropy = tf.reduce_mean(entropies)
    total = policy_loss + vf_coef * value_loss - ent_coef * entropy
    return {"loss": total, "policy_loss": policy_loss, "value_loss": value_loss, "policy_entropy": entropy}
