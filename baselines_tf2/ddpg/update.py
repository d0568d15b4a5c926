"""A round of DDPG's updates (Lillicrap et al. 2016), as one graph."""

from collections.abc import Mapping

from baselines_tf2.common.experience.replay import bellman_targets, for_each_batch
from baselines_tf2.common.networks.parts import actor_and_critics, blend, clip_each
from baselines_tf2.common.networks.running_totals import scalar_moments, scalar_totals
from baselines_tf2.ddpg.network import OUTPUT_LAYER
from baselines_tf2.ddpg.policies import DDPGPolicy
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Tensors, fused
from baselines_tf2.engine.group import ProcessGroup
from baselines_tf2.engine.optimizers import adam
from baselines_tf2.engine.weights import Weights

Moments = tuple[tf.Tensor, tf.Tensor]

_RECORDED = ("actor_loss", "critic_loss", "critic_target")


def preserve_outputs(layout: Weights, flat: tf.Tensor, old: Moments, new: Moments) -> tf.Tensor:
    """Rescale the critic's last layer, so that new statistics change no Q-value (van Hasselt et al. 2016, Pop-Art)."""
    (old_mean, old_std), (mean, std), weights = old, new, layout.split(flat)
    last = [name for name in weights if OUTPUT_LAYER in name]
    if len(last) != 2:
        raise ValueError(f"enable_popart needs the critic to end in a dense layer that is named {OUTPUT_LAYER!r}.")
    kernel, bias = last
    weights[kernel] *= old_std / std
    weights[bias] = (weights[bias] * old_std + old_mean - mean) / std
    return tf.concat([tf.reshape(x, [-1]) for x in weights.values()], axis=0)


def weight_decay(critic: Weights, weights: Mapping[str, tf.Tensor]) -> tf.Tensor:
    """Half the sum of squares of the hidden kernels and gains. No "b" in a name rules out biases and betas."""
    names = [name for name in critic.shapes if OUTPUT_LAYER not in name and "b" not in name]
    return sum((tf.nn.l2_loss(weights[name]) for name in names if name not in critic.frozen), tf.constant(0.0))


def update_round(
    policy: DDPGPolicy, group: ProcessGroup, state: Tensors, inputs: Tensors, popart: bool
) -> tuple[Tensors, Tensors]:
    """Step the actor and the critic, both from the same weights, and then move the targets, for each batch.

    :param state: ``weights``, ``target``, the two Adams, and ``ret_rms`` if returns are normalized.
    :param inputs: the batches, the observations' ``filter``, and the hyperparameters that are in use.
    :param popart: whether the statistics of the returns follow the targets.
    """
    network, layout = policy.network, policy.network.weights
    actor, critic = actor_and_critics(layout)

    def bounded(values: tf.Tensor) -> tf.Tensor:
        return tf.clip_by_value(values, *tf.unstack(inputs["return_range"]))

    def gradient_of(part: Weights, loss: tf.Tensor, weights: Tensors) -> tf.Tensor:
        gradient = part.gradient(loss, weights)
        return clip_each(part, gradient, inputs["clip_norm"]) if "clip_norm" in inputs else gradient

    def step(carried: Tensors, batch: Tensors) -> tuple[Tensors, tf.Tensor]:
        new, totals = dict(carried), carried.get("ret_rms", state.get("ret_rms"))
        mean, std = (0.0, 1.0) if totals is None else scalar_moments(totals)
        current, following = (
            policy.filtered(batch[x], inputs["filter"]) for x in ("observations", "next_observations")
        )
        lagging = layout.split(carried["target"])
        next_values = network.critic(lagging, following, network.actor(lagging, following)) * std + mean
        targets = bellman_targets(batch, inputs["gamma"], next_values)
        if popart:
            new["ret_rms"] = totals + group.size * group.mean(scalar_totals(targets))
            old, (mean, std) = (mean, std), scalar_moments(new["ret_rms"])
            new |= {name: preserve_outputs(layout, new[name], old, (mean, std)) for name in ("weights", "target")}

        weights = layout.split(new["weights"])
        errors = network.critic(weights, current, batch["actions"]) - bounded((targets - mean) / std)
        critic_loss = tf.reduce_mean(tf.square(errors))
        if "critic_l2_reg" in inputs:
            critic_loss += inputs["critic_l2_reg"] * weight_decay(critic, weights)
        own_values = network.critic(weights, current, network.actor(weights, current))
        actor_loss = -tf.reduce_mean(bounded(own_values) * std + mean)
        gradients = [gradient_of(actor, actor_loss, weights), gradient_of(critic, critic_loss, weights)]
        gradient = group.mean(tf.concat(gradients, axis=0))

        stepped = []
        for name, part in (("actor", actor), ("critic", critic)):
            slots, rate = new[f"{name}_adam"], inputs[f"{name}_lr"]
            flat, new[f"{name}_adam"] = fused(adam)(new["weights"][part.span], slots, gradient[part.span], rate)
            stepped.append(flat)
        new["weights"] = tf.concat(stepped, axis=0)
        new["target"] = blend(new["target"], new["weights"], inputs["tau"])
        return new, tf.stack([actor_loss, critic_loss, tf.reduce_mean(targets)])

    names = ["weights", "target", "actor_adam", "critic_adam", *(["ret_rms"] if popart else [])]
    changed, records = for_each_batch(step, {name: state[name] for name in names}, inputs, len(_RECORDED))
    return changed, dict(zip(_RECORDED, tf.unstack(tf.reduce_mean(records, axis=0)), strict=True))
