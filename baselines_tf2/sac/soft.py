"""What SAC and TQC share: a stochastic actor that climbs critics, and the weight of its entropy."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Union

import numpy as np

from baselines_tf2.core.hyperparameters import Rule, number
from baselines_tf2.core.off_policy import TARGET
from baselines_tf2.core.optimizers import Optimizer
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Arrays, Tensors
from baselines_tf2.engine.state import TrainingState
from baselines_tf2.engine.weights import Weights
from baselines_tf2.sac.losses import entropy_gap, policy_loss
from baselines_tf2.sac.network import Choice

_ACTOR_TERMS = ("policy_loss", "entropy", "ent_coef_loss")
_AUTO = "auto"
LOG_ENT_COEF = "model/log_ent_coef:0"


def _number(value: Any) -> float:
    return number(float(value) if isinstance(value, str) else value)


def _initial_log_coefficient(setting: str) -> float:
    return 0.0 if setting == _AUTO else math.log(number(float(setting.removeprefix(f"{_AUTO}_")), math.ulp(0.0)))


def _coefficient(value: Any) -> Union[str, float]:
    if not (isinstance(value, str) and value.startswith(_AUTO)):
        return _number(value)
    _initial_log_coefficient(value)
    return value


Coefficient = Annotated[Union[str, float], Rule("a number, 'auto', or 'auto_0.1' to start at 0.1", _coefficient)]
Entropy = Annotated[Union[str, float], Rule("a number or 'auto'", lambda x: x if x == _AUTO else _number(x))]


def _entropy_target(model: Any) -> float:
    return -float(model.action_space.shape[0]) if isinstance(model.target_entropy, str) else model.target_entropy


def with_entropy_weight(model: Any, state: TrainingState) -> TrainingState:
    """A new model's state, with the group ``log_ent_coef`` if that is learned. Its ``target_entropy`` is settled."""
    model.target_entropy = _entropy_target(model)
    if isinstance(model.ent_coef, str):
        state.weights["log_ent_coef"] = Weights({LOG_ENT_COEF: np.float32(_initial_log_coefficient(model.ent_coef))})
        state.weights[TARGET] = state.weights.pop(TARGET)  # files list it last
    return state


def optimizers(state: TrainingState, joint: bool = False) -> dict[str, Optimizer]:
    """Those of the actor, the critics and the entropy's weight.

    :param joint: whether the actor and the critics step at once. Adam works entry by entry, so one then serves both.
    """
    found = {"critics_adam": Optimizer(["critics"]), "actor_adam": Optimizer(["actor"])}
    if joint:
        found = {"adam": Optimizer(["actor", "critics"])}
    if "log_ent_coef" in state.weights:
        found["ent_coef_adam"] = Optimizer(["log_ent_coef"], replaceable=False)
    return found


def with_draws(model: Any, batches: Arrays, noises: Sequence[str] = ("noise", "next_noise")) -> Arrays:
    """The batches, with the actor's Gaussian ``noises`` and each update's ``tau``."""
    for name in noises:
        batches[name] = model.np_random.standard_normal(batches["actions"].shape)
    batches["tau"] = model.tau * model.every(model.target_update_interval, len(batches["actions"]))
    return batches


def entropy_inputs(model: Any) -> dict[str, Any]:
    """A fixed ``ent_coef``, or the ``target_entropy`` of a learned one."""
    if not isinstance(model.ent_coef, str):
        return {"ent_coef": model.ent_coef}
    if "log_ent_coef" not in model.training_state.weights:
        name = type(model).__name__
        raise ValueError(
            f"The model was built with a fixed ent_coef. To learn it, use {name}.load(path, ent_coef='auto')."
        )
    return {"target_entropy": _entropy_target(model)}


def critics_then_actor(model: Any, state: Tensors, batch: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
    """A step of the critics, then one of the actor on the new critics (Haarnoja et al. 2019, algorithm 1)."""
    weights, losses, terms = model.losses_at(state, batch, inputs)
    changed = model.descent.step(state, weights, {**losses, "actor": None, "log_ent_coef": None}, inputs)
    weights, losses, later = model.losses_at(state | changed, batch, inputs)
    changed |= model.descent.step(state | changed, weights, {**losses, "critics": None}, inputs)
    if "tau" in batch:
        changed |= model.moved_target(state | changed, batch["tau"])
    return changed, terms | {name: later[name] for name in _ACTOR_TERMS if name in later}


def entropy_weight(weights: Tensors, inputs: Tensors) -> tf.Tensor:
    """``ent_coef`` as it stands, fixed or learned. It passes no gradient."""
    return inputs["ent_coef"] if "ent_coef" in inputs else tf.stop_gradient(tf.exp(weights[LOG_ENT_COEF]))


def with_actor_losses(
    errors: Tensors, choice: Choice, q_values: tf.Tensor, weights: Tensors, inputs: Tensors
) -> tuple[Tensors, Tensors]:
    """The losses of the parts ``critics``, ``actor`` and ``log_ent_coef``, and the terms to log.

    :param errors: the critics' losses, by the names under which they are logged.
    :param q_values: ``[batch]``, what the critics make of the actor's ``choice``.
    """
    ent_coef = entropy_weight(weights, inputs)
    losses = {"actor": policy_loss(q_values, choice.log_probs, ent_coef), "critics": tf.add_n(list(errors.values()))}
    terms = {"policy_loss": losses["actor"], **errors, "entropy": tf.reduce_mean(choice.entropy)}
    if "ent_coef" not in inputs:
        gap = tf.stop_gradient(entropy_gap(choice.log_probs, inputs["target_entropy"]))
        terms |= {"ent_coef_loss": weights[LOG_ENT_COEF] * gap, "ent_coef": ent_coef}
    return {**losses, "log_ent_coef": terms.get("ent_coef_loss")}, terms
