"""The steps of an on-policy update, as one graph: one on a whole rollout, or several epochs of minibatches."""

from collections.abc import Callable
from typing import Any, NamedTuple, Optional

import numpy as np

from baselines_tf2.core.descent import WEIGHTS, Descent
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Tensors, repeat_recording
from baselines_tf2.engine.state import poisoned
from baselines_tf2.experience.returns import explained_variance
from baselines_tf2.experience.rollout import RolloutGraph
from baselines_tf2.networks.actor_critic import Outputs

#: The input of an update that holds the KL divergence above which its epochs stop.
STOP_AT_KL = "stop_at_kl"
_STOPPED, _STEPS = "stopped", "minibatch_steps"


class Batch(NamedTuple):
    """Steps of a rollout, a row for each. No gradient reaches any of it."""

    observations: Any  # a nest for a Dict or Tuple space
    actions: tf.Tensor
    rewards: tf.Tensor
    next_observations: Any  # where ``dones`` is 1, the first of the next episode
    dones: tf.Tensor
    old_log_probs: tf.Tensor
    old_values: tf.Tensor
    advantages: tf.Tensor
    returns: tf.Tensor

    def take(self, rows: tf.Tensor) -> "Batch":
        """Some of the rows."""
        return tf.nest.map_structure(lambda column: tf.gather(column, rows), self)

    def describe(self) -> Tensors:
        """The means of the returns and of the advantages, and how much of the returns the critic explained."""
        return {
            "returns": tf.reduce_mean(self.returns),
            "advantages": tf.reduce_mean(self.advantages),
            "explained_variance": explained_variance(self.old_values, self.returns),
        }


Loss = Callable[[Outputs, Batch, Tensors], tuple[tf.Tensor, Tensors]]
Prepare = Callable[[tf.Tensor], tf.Tensor]


def minibatch_order(generator: np.random.RandomState, n_items: int, n_epochs: int, size: int) -> np.ndarray:
    """``[epochs, minibatches, size]``: a fresh shuffle for each epoch. Items that fill no minibatch are left out."""
    items, order = np.arange(n_items), np.empty((n_epochs, n_items - n_items % size), np.int32)
    for epoch in order:
        generator.shuffle(items)
        epoch[:] = items[: len(epoch)]
    return order.reshape(n_epochs, n_items // size, size)


def _estimates(
    rollout: RolloutGraph,
    weights: Tensors,
    values: tf.Tensor,
    states: Optional[tf.Tensor],
    inputs: Tensors,
    prepare: Prepare,
) -> tuple[tf.Tensor, tf.Tensor]:
    """The advantages and the returns, by GAE. Without ``lam`` among the inputs these are n-step returns."""
    advantages = rollout.advantages(weights, values, states, inputs["gamma"], inputs.get("lam", 1.0))
    return prepare(advantages), advantages + values


def whole_batch(
    rollout: RolloutGraph, weights: Tensors, outputs: Outputs, inputs: Tensors, prepare: Prepare = tf.identity
) -> Batch:
    """All steps of a rollout, from the ``outputs`` of the weights that acted.

    :param prepare: applied to the advantages.
    """
    weights, outputs = rollout.in_inference(weights, outputs)
    values = tf.stop_gradient(rollout.acted_values(outputs.values))
    log_probs = tf.stop_gradient(outputs.distribution.logp(rollout.actions))
    estimates = _estimates(rollout, weights, values, outputs.states, inputs, prepare)
    return Batch(*rollout.transitions(), log_probs, values, *estimates)


def step_on_all(
    rollout: RolloutGraph, descent: Descent, loss: Loss, state: Tensors, inputs: Tensors
) -> tuple[Tensors, Batch, Tensors]:
    """Take one step on a whole rollout. Return the changed state, the batch, and the loss with its terms."""
    with descent.at(state, inputs) as weights:
        outputs = rollout.evaluate(weights)
        batch = whole_batch(rollout, weights, outputs, inputs)
        total, terms = loss(outputs, batch, inputs)
    return descent.step(state, weights, {WEIGHTS: total}, inputs), batch, mean_terms({"loss": total, **terms})


def step_in_epochs(
    rollout: RolloutGraph,
    descent: Descent,
    loss: Loss,
    state: Tensors,
    inputs: Tensors,
    recompute_advantages: bool = False,
    prepare: Prepare = tf.identity,
) -> tuple[Tensors, Batch, Tensors]:
    """Estimate advantages, then take one step for each minibatch of ``inputs["order"]``, from :func:`minibatch_order`.

    With ``inputs[STOP_AT_KL]``, the first minibatch on which the policy has moved too far ends the update without a
    step, and the terms have the number of ``minibatch_steps`` that were taken.

    :param recompute_advantages: start each later epoch by evaluating the critic on all observations and estimating the
        advantages and returns anew (Andrychowicz et al. 2021). The ``old_*`` columns never change.
    :param prepare: applied to the advantages of the whole rollout.
    :return: the changed state, the first epoch's batch, and the means of the loss and its terms over all minibatches.
    """
    layout, order = rollout.network.weights, inputs["order"]
    until = _STOPPED if STOP_AT_KL in inputs else None
    acting = layout.split(state[WEIGHTS])
    values, log_probs, states = rollout.as_acted(acting)
    first = Batch(
        *rollout.transitions(), log_probs, values, *_estimates(rollout, acting, values, states, inputs, prepare)
    )

    def estimate_again(flat: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        weights = layout.split(flat)
        outputs = rollout.evaluate(weights)
        return _estimates(rollout, weights, outputs.values, outputs.states, inputs, prepare)

    def steps(minibatches: tf.Tensor, batch: Batch, state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        def step(index: tf.Tensor, state: Tensors) -> tuple[Tensors, Tensors]:
            with descent.at(state, descent.at_step(inputs, index)) as weights:
                outputs, rows = rollout.evaluate_part(weights, minibatches[index])
                minibatch = batch.take(rows)
                total, terms = loss(outputs, minibatch, inputs)
            stepped = descent.step(state, weights, {WEIGHTS: total}, inputs, checks_loss=False)
            if until is not None:
                divergence = descent.group.mean(_divergence(outputs, minibatch))
                stepped = _unless(divergence > inputs[STOP_AT_KL], stepped, state)
            return stepped, mean_terms({"loss": total, **terms})

        return repeat_recording(minibatches.shape[0], step, state, until)

    def epoch(index: tf.Tensor, state: Tensors) -> tuple[Tensors, Tensors]:
        later = tf.cond(index > 0, lambda: estimate_again(state[WEIGHTS]), lambda: (first.advantages, first.returns))
        return steps(
            order[index], first._replace(advantages=later[0], returns=later[1]), state, descent.at_step(inputs, index)
        )

    if until is not None:
        state = state | {_STOPPED: tf.constant(False), _STEPS: tf.constant(0.0)}
    if recompute_advantages:
        changed, records = repeat_recording(order.shape[0], epoch, state, until)
    else:
        changed, records = steps(tf.reshape(order, [-1, order.shape[2]]), first, state, inputs)
    changed[WEIGHTS] = poisoned(changed[WEIGHTS], records["loss"])
    if until is not None:
        del changed[_STOPPED]
        records[_STEPS] = changed.pop(_STEPS)
    return changed, first, records


def _divergence(outputs: Outputs, batch: Batch) -> tf.Tensor:
    """An unbiased estimate of the KL divergence from the policy that acted, which is never negative (Schulman 2020)."""
    log_ratio = outputs.distribution.logp(batch.actions) - batch.old_log_probs
    return tf.reduce_mean(tf.math.expm1(log_ratio) - log_ratio)


def _unless(stops: tf.Tensor, stepped: Tensors, state: Tensors) -> Tensors:
    """A step, taken and counted, or dropped."""
    counted = stepped | {_STEPS: state[_STEPS] + 1}
    return {name: tf.where(stops, state[name], x) for name, x in counted.items()} | {_STOPPED: stops}


def mean_terms(terms: Tensors) -> Tensors:
    """Each term as a scalar."""
    return {name: x if x.shape.rank == 0 else tf.reduce_mean(x) for name, x in terms.items()}


def averaged_over(descent: Descent, terms: Tensors) -> Tensors:
    """Scalars as their means over the processes that train together."""
    return dict(zip(terms, tf.unstack(descent.group.mean(tf.stack(list(terms.values())))), strict=True))
