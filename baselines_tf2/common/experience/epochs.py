"""Several epochs of minibatch steps on one rollout, as one graph."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from baselines_tf2.common.experience.rollout import RolloutGraph
from baselines_tf2.common.networks.actor_critic import Outputs
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Tensors, repeat


class Targets(NamedTuple):
    """What a loss compares the network's outputs with, a row for each step."""

    actions: tf.Tensor
    old_log_probs: tf.Tensor
    old_values: tf.Tensor
    advantages: tf.Tensor
    returns: tf.Tensor


def minibatch_order(generator: np.random.RandomState, n_items: int, n_epochs: int, size: int) -> np.ndarray:
    """``[epochs, minibatches, size]``: a fresh shuffle for each epoch. Items that fill no minibatch are left out."""
    items, order = np.arange(n_items), np.empty((n_epochs, n_items - n_items % size), np.int32)
    for epoch in order:
        generator.shuffle(items)
        epoch[:] = items[: len(epoch)]
    return order.reshape(n_epochs, n_items // size, size)


def run_epochs(
    rollout: RolloutGraph,
    state: Tensors,
    inputs: Tensors,
    loss: Callable[[Outputs, Targets], Sequence[tf.Tensor]],
    n_terms: int,
    descend: Callable[[tf.Tensor, tf.Tensor, tf.Tensor], tuple[tf.Tensor, tf.Tensor]],
    recompute_advantages: bool,
    prepare: Callable[[tf.Tensor], tf.Tensor] = tf.identity,
) -> tuple[Tensors, Targets, tf.Tensor]:
    """Estimate advantages, then take one step for each minibatch of ``inputs["order"]``.

    :param state: ``weights`` and ``adam``.
    :param inputs: ``order`` from :func:`minibatch_order`, ``gamma`` and ``lam``.
    :param loss: gives ``n_terms`` scalars: the loss to descend, and then whatever else is to be averaged.
    :param descend: gives the new weights and slots from the old ones and the gradient.
    :param recompute_advantages: start each later epoch by evaluating the critic on all observations and estimating the
        advantages and returns anew (Andrychowicz et al. 2021). The ``old_*`` targets never change.
    :param prepare: applied to the advantages of the whole rollout.
    :return: the new state, the first epoch's targets, and the terms' means over all minibatches.
    """
    layout, order = rollout.network.weights, inputs["order"]

    def estimate(weights: Tensors, values: tf.Tensor, states: Any) -> tuple[tf.Tensor, tf.Tensor]:
        advantages = rollout.advantages(weights, values, states, inputs["gamma"], inputs["lam"])
        return prepare(advantages), advantages + values

    def estimate_again(flat: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        weights = layout.split(flat)
        outputs = rollout.evaluate(weights)
        return estimate(weights, outputs.values, outputs.states)

    acting = layout.split(state["weights"])
    old_values, old_log_probs, states = rollout.as_acted(acting)
    first = Targets(rollout.actions, old_log_probs, old_values, *estimate(acting, old_values, states))

    def epoch(index: tf.Tensor, carried: tuple[tf.Tensor, ...]) -> tuple[tf.Tensor, ...]:
        targets, minibatches = first, order[index]
        if recompute_advantages:
            estimates = tf.cond(
                index > 0, lambda: estimate_again(carried[0]), lambda: (first.advantages, first.returns)
            )
            targets = first._replace(advantages=estimates[0], returns=estimates[1])

        def minibatch(position: tf.Tensor, carried: tuple[tf.Tensor, ...]) -> tuple[tf.Tensor, ...]:
            flat, slots, totals = carried
            weights = layout.split(flat)
            outputs, rows = rollout.evaluate_part(weights, minibatches[position])
            terms = loss(outputs, Targets(*(tf.gather(column, rows) for column in targets)))
            return *descend(flat, slots, layout.gradient(terms[0], weights)), totals + tf.stack(terms)

        return repeat(order.shape[1], minibatch, carried)

    flat, slots, totals = repeat(order.shape[0], epoch, (state["weights"], state["adam"], tf.zeros(n_terms)))
    return {"weights": flat, "adam": slots}, first, totals / (order.shape[0] * order.shape[1])
