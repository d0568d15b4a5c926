"""What SAC and TQC share: a stochastic actor that climbs critics, and the weight of its entropy."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Union

import numpy as np

from baselines_tf2.core.hyperparameters import Rule, number, with_defaults
from baselines_tf2.core.off_policy import TARGET, OffPolicyRLModel
from baselines_tf2.core.optimizers import Optimizer
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Arrays, Tensors
from baselines_tf2.engine.state import TrainingState
from baselines_tf2.engine.weights import Weights
from baselines_tf2.experience.training_run import TrainingRun
from baselines_tf2.networks.parts import Part
from baselines_tf2.sac.losses import entropy_gap, policy_loss
from baselines_tf2.sac.network import Choice

_ACTOR_TERMS = ("policy_loss", "entropy", "ent_coef_loss")
_AUTO = "auto"
_LOG_ENT_COEF = "model/log_ent_coef:0"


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


class SoftActorCritic(OffPolicyRLModel):
    """Subclasses define :meth:`losses`, for the parts ``critics``, ``actor`` and ``log_ent_coef``."""

    _OPTIONAL_PARAMETERS = (_LOG_ENT_COEF,)
    INPUTS = ("gamma",)

    ent_coef: Any
    target_entropy: Any
    tau: float
    target_update_interval: int
    #: Whether a network for the state's value has the target, in place of the critics. All parts then step at once.
    value_network = False

    predict = with_defaults(OffPolicyRLModel.predict, deterministic=True)

    @property
    def _has_value_network(self) -> bool:
        return self._option("value_network")

    def build_state(self) -> TrainingState:
        state = super().build_state()
        self.target_entropy = self._entropy_target()
        if isinstance(self.ent_coef, str):
            state.weights["log_ent_coef"] = Weights(
                {_LOG_ENT_COEF: np.float32(_initial_log_coefficient(self.ent_coef))}
            )
            state.weights[TARGET] = state.weights.pop(TARGET)  # files list it last
        return state

    def make_target(self) -> Part:
        policy = self.policy_object
        names = policy.network.value_names if self._has_value_network else policy.weight_names("critics")
        return Part(policy.network.weights, names, "target/")

    def make_optimizers(self) -> Mapping[str, Optimizer]:
        optimizers = {"critics_adam": Optimizer(["critics"]), "actor_adam": Optimizer(["actor"])}
        if self._has_value_network:  # Adam works entry by entry, so at one rate a single one equals the two
            optimizers = {"adam": Optimizer(["actor", "critics"])}
        if "log_ent_coef" in self.training_state.weights:
            optimizers["ent_coef_adam"] = Optimizer(["log_ent_coef"], replaceable=False)
        return optimizers

    def _entropy_target(self) -> float:
        return -float(self.action_space.shape[0]) if isinstance(self.target_entropy, str) else self.target_entropy

    def draw_batches(self, count: int, **options: Any) -> Arrays:
        """Adds the actor's ``noise``, each update's ``tau``, and for target critics the actor's ``next_noise``."""
        batches = super().draw_batches(count, **options)
        for name in ("noise",) if self._has_value_network else ("noise", "next_noise"):
            batches[name] = self.np_random.standard_normal(batches["actions"].shape)
        batches["tau"] = self.tau * self.every(self.target_update_interval, count)
        return batches

    def update_inputs(self, run: TrainingRun) -> dict[str, Any]:
        inputs = super().update_inputs(run)
        if not isinstance(self.ent_coef, str):
            inputs["ent_coef"] = self.ent_coef
        elif "log_ent_coef" in self.training_state.weights:
            inputs["target_entropy"] = self._entropy_target()
        else:
            raise ValueError(
                f"The model was built with a fixed ent_coef. To learn it, use {self._name}.load(path, ent_coef='auto')."
            )
        return inputs

    def update_step(self, state: Tensors, batch: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        """A step of the critics, then one of the actor on the new critics (Haarnoja et al. 2019, algorithm 1)."""
        if self._has_value_network:
            return super().update_step(state, batch, inputs)
        weights, losses, terms = self.losses_at(state, batch, inputs)
        changed = self.descent.step(state, weights, {**losses, "actor": None, "log_ent_coef": None}, inputs)
        weights, losses, later = self.losses_at(state | changed, batch, inputs)
        changed |= self.descent.step(state | changed, weights, {**losses, "critics": None}, inputs)
        if "tau" in batch:
            changed |= self.moved_target(state | changed, batch["tau"])
        return changed, terms | {name: later[name] for name in _ACTOR_TERMS if name in later}

    @staticmethod
    def entropy_weight(weights: Tensors, inputs: Tensors) -> tf.Tensor:
        """``ent_coef`` as it stands, fixed or learned. It passes no gradient."""
        return inputs["ent_coef"] if "ent_coef" in inputs else tf.stop_gradient(tf.exp(weights[_LOG_ENT_COEF]))

    def with_actor_losses(
        self, errors: Tensors, choice: Choice, q_values: tf.Tensor, weights: Tensors, inputs: Tensors
    ) -> tuple[Tensors, Tensors]:
        """The result of :meth:`losses`.

        :param errors: the critics' losses, by the names under which they are logged.
        :param q_values: ``[batch]``, what the critics make of the actor's ``choice``.
        """
        ent_coef = self.entropy_weight(weights, inputs)
        losses = {
            "actor": policy_loss(q_values, choice.log_probs, ent_coef),
            "critics": tf.add_n(list(errors.values())),
        }
        terms = {"policy_loss": losses["actor"], **errors, "entropy": tf.reduce_mean(choice.entropy)}
        if "ent_coef" not in inputs:
            gap = tf.stop_gradient(entropy_gap(choice.log_probs, inputs["target_entropy"]))
            terms |= {"ent_coef_loss": weights[_LOG_ENT_COEF] * gap, "ent_coef": ent_coef}
        return {**losses, "log_ent_coef": terms.get("ent_coef_loss")}, terms
