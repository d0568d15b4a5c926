"""The gradient of one ACER update."""

from baselines_tf2.acer.losses import EPSILON, policy_losses, retrace, trust_region_adjustment
from baselines_tf2.common.experience.returns import explained_variance
from baselines_tf2.common.experience.rollout import RolloutGraph
from baselines_tf2.common.networks.actor_critic import Outputs
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Tensors


def _probabilities(outputs: Outputs) -> tf.Tensor:
    return outputs.distribution.probabilities()[0]


def _expected_q(outputs: Outputs) -> tf.Tensor:
    return tf.reduce_sum(_probabilities(outputs) * outputs.q_values, axis=1)


def _mean_norm(rows: tf.Tensor) -> tf.Tensor:
    return tf.reduce_mean(tf.norm(rows, axis=1))


def acer_gradient(
    rollout: RolloutGraph, state: Tensors, inputs: Tensors, trust_region: bool, diagnose: bool
) -> tuple[tf.Tensor, Tensors]:
    """The flat gradient, and the losses together with the policy's ``probabilities``.

    :param state: ``weights`` and their ``average``.
    :param inputs: the hyperparameters, and ``behaviour``: the acting policy's probabilities, unless ``fresh`` says
        that this is the current policy.
    :param diagnose: also return the values that are only logged, some of which take another backward pass.
    """
    layout = rollout.network.weights
    weights = layout.split(state["weights"])
    outputs = rollout.evaluate(weights)
    probabilities, q_values = _probabilities(outputs), outputs.q_values
    current = tf.stop_gradient(probabilities)
    behaviour = tf.where(inputs["fresh"] > 0, current, tf.reshape(inputs["behaviour"], current.shape))
    taken = tf.one_hot(rollout.actions, current.shape[1])
    q_taken, ratios = (tf.reduce_sum(taken * x, axis=1) for x in (q_values, current / (behaviour + EPSILON)))

    following = rollout.next_values(weights, _expected_q(outputs), outputs.states, _expected_q)
    steps = rollout.rewards, rollout.unflatten(q_taken), following, rollout.unflatten(ratios), rollout.continues
    targets = tf.stop_gradient(tf.reshape(retrace(*steps, inputs["gamma"]), [-1]))
    loss_f, loss_bc = policy_losses(probabilities, behaviour, taken, q_values, targets, inputs["correction_term"])
    loss_q = 0.5 * tf.reduce_mean(tf.square(targets - q_taken))
    report = {"loss_q": loss_q, "loss_f": loss_f, "loss_bc": loss_bc, "loss_policy": loss_f + loss_bc}

    size = current.shape[0]
    ascent = -size * tf.gradients(loss_f + loss_bc, probabilities)[0]
    if trust_region:
        kl_gradient = -_probabilities(rollout.evaluate(layout.split(state["average"]))) / (current + EPSILON)
        adjustment = trust_region_adjustment(ascent, kl_gradient, inputs["delta"])
        if diagnose:
            report |= {"avg_norm_k": _mean_norm(kl_gradient), "avg_norm_g": _mean_norm(ascent)}
            report["avg_norm_k_dot_g"] = tf.reduce_mean(tf.abs(tf.reduce_sum(kl_gradient * ascent, axis=1)))
            report["avg_norm_adj"] = tf.reduce_mean(adjustment)
        ascent -= adjustment[:, None] * kl_gradient
    surrogate = -tf.reduce_sum(tf.stop_gradient(ascent) * probabilities) / size
    gradient = layout.gradient(surrogate + inputs["q_coef"] * loss_q, weights)

    if diagnose:
        # The entropy is a sum that includes the bootstrap observation, and is only logged.
        last = rollout.evaluate_last(weights, outputs.states)
        entropy = tf.reduce_sum(outputs.distribution.entropy()) + tf.reduce_sum(last.distribution.entropy())
        q_gradient = layout.gradient(inputs["q_coef"] * loss_q, weights)
        report |= {
            "loss": loss_f + loss_bc + inputs["q_coef"] * loss_q - inputs["ent_coef"] * entropy,
            "entropy": entropy,
            "explained_variance": explained_variance(q_taken, targets),
            "norm_grads": tf.norm(gradient),
            "norm_grads_q": tf.norm(q_gradient),
            "norm_grads_policy": tf.norm(gradient - q_gradient),
            "avg_norm_grads_f": _mean_norm(ascent),
        }
    return gradient, {**report, "probabilities": rollout.unflatten(current)}
