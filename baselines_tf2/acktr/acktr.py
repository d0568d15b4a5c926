"""Actor-critic with a Kronecker-factored trust region."""

import warnings
from collections.abc import Mapping
from typing import Any, Optional

import numpy as np
from gymnasium import spaces

from baselines_tf2.a2c.base import AdvantageActorCritic
from baselines_tf2.acktr.factors import Block, kronecker_factors
from baselines_tf2.acktr.kfac import LARGEST_OVERSHOOT, Kfac
from baselines_tf2.common.policies import ActorCriticPolicy
from baselines_tf2.core import epochs
from baselines_tf2.core.epochs import Batch
from baselines_tf2.core.hyperparameters import (
    Amount,
    Count,
    Curve,
    Flag,
    Fraction,
    Number,
    OptionalAmount,
    OptionalFraction,
    OptionalWhole,
    Unsaved,
    with_defaults,
)
from baselines_tf2.core.optimizers import Optimizer
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Arrays, CompiledFunction, Tensors, fused
from baselines_tf2.engine.dispatch import eagerly
from baselines_tf2.engine.optimizers import Scalar
from baselines_tf2.engine.state import poisoned
from baselines_tf2.experience.returns import standardize
from baselines_tf2.experience.rollout import Rollout
from baselines_tf2.experience.runner import Runner
from baselines_tf2.experience.training_run import TrainingRun
from baselines_tf2.networks.actor_critic import Outputs
from baselines_tf2.ppo2 import runner as ppo2_runner
from baselines_tf2.tf1.policy_base import registered_policies


def sampled_log_likelihood(
    log_probs: tf.Tensor, values: tf.Tensor, noise: tf.Tensor, value_weight: Scalar
) -> tf.Tensor:
    """The scalar whose per-sample gradients estimate the Fisher matrix. Tensors are ``[batch]``.

    :param noise: standard normal: the critic counts as the mean of a Gaussian, from which this draws a target.
    """
    return tf.reduce_mean(log_probs - value_weight * tf.square(values - tf.stop_gradient(values + noise)))


class ACKTR(AdvantageActorCritic):
    """A2C with K-FAC's natural gradient (Wu et al. 2017).

    :param nprocs: an old name of ``n_cpu_tf_sess``.
    :param vf_fisher_coef: the critic's weight in the Fisher matrix.
    :param max_grad_norm: for the plain steps with which training starts. None does not clip.
    :param kfac_clip: the bound on each step's estimated KL divergence.
    :param async_eigen_decomp: kept and not used: each decomposition is done when it is due.
    :param kfac_update: updates between two eigendecompositions.
    :param gae_lambda: use GAE with this value, and not n-step returns.
    :param bootstrap_truncated: bootstrap from the last observation of an episode that a time limit cut off.
    """

    ALGORITHM = "ACKTR"
    policy_aliases = registered_policies(ActorCriticPolicy)
    INPUTS = (*AdvantageActorCritic.INPUTS, "vf_fisher_coef", "kfac_clip", "kfac_update")
    LOGGED = (*AdvantageActorCritic.LOGGED, "policy_loss")

    def __init__(
        self,
        policy: Any,
        env: Optional[Any],
        gamma: Fraction = 0.99,
        nprocs: Unsaved = None,
        n_steps: Count = 20,
        ent_coef: Number = 0.01,
        vf_coef: Amount = 0.25,
        vf_fisher_coef: Amount = 1.0,
        learning_rate: Amount = 0.25,
        max_grad_norm: OptionalAmount = 0.5,
        kfac_clip: Amount = 0.001,
        lr_schedule: Curve = "linear",
        verbose: int = 0,
        tensorboard_log: Unsaved = None,
        _init_setup_model: bool = True,
        async_eigen_decomp: Flag = False,
        kfac_update: Count = 1,
        gae_lambda: OptionalFraction = None,
        policy_kwargs: Optional[Mapping[str, Any]] = None,
        full_tensorboard_log: bool = False,
        seed: OptionalWhole = None,
        n_cpu_tf_sess: Optional[int] = 1,
        bootstrap_truncated: Flag = False,
    ) -> None:
        if nprocs is not None:
            warnings.warn("nprocs has no effect: TensorFlow's threads belong to the process.", stacklevel=2)
        self.nprocs, self.async_eigen_decomp = nprocs, async_eigen_decomp
        self.gamma, self.gae_lambda, self.n_steps = gamma, gae_lambda, n_steps
        self.ent_coef, self.vf_coef, self.vf_fisher_coef = ent_coef, vf_coef, vf_fisher_coef
        self.learning_rate, self.lr_schedule, self.max_grad_norm = learning_rate, lr_schedule, max_grad_norm
        self.kfac_clip, self.kfac_update, self.bootstrap_truncated = kfac_clip, kfac_update, bootstrap_truncated
        self.tensorboard_log, self.full_tensorboard_log = tensorboard_log, full_tensorboard_log
        self._kfac: Any = None
        self._last_rate: Optional[float] = None
        self._has_trained = False
        options = {"policy_kwargs": policy_kwargs, "seed": seed, "n_cpu_tf_sess": n_cpu_tf_sess}
        super().__init__(policy, env, _init_setup_model, verbose, requires_vec_env=True, **options)

    learn = with_defaults(AdvantageActorCritic.learn, tb_log_name="ACKTR")

    def make_optimizers(self) -> Mapping[str, Optimizer]:
        """None: the sizes of K-FAC's slots depend on the training graph, which a model that only acts never traces."""
        self._kfac, self._last_rate, self._has_trained = None, None, False
        return {}

    def _set_frozen(self, names: list[str]) -> None:
        """K-FAC has a block for each layer that is trained, so it starts again."""
        super()._set_frozen(names)
        self.training_state.slots.clear()
        self._kfac = self._last_rate = None

    def _detached(self) -> dict[str, Any]:
        return {**super()._detached(), "_kfac": None}

    def loss(self, outputs: Outputs, batch: Batch, inputs: Tensors) -> tuple[tf.Tensor, Tensors]:
        """That of A2C. The logged ``policy_loss`` includes the entropy bonus."""
        total, terms = super().loss(outputs, batch, inputs)
        return total, {**terms, "policy_loss": terms["policy_loss"] - inputs["ent_coef"] * terms["policy_entropy"]}

    def _make_runner(self) -> Runner:
        if self.gae_lambda is None:
            return super()._make_runner()
        settings = {"n_steps": self.n_steps, "gamma": self.gamma, "lam": self.gae_lambda}
        return ppo2_runner.Runner(env=self._vec_env, model=self, **settings)

    def _restart_counter(self) -> None:
        """A new run of a loaded model starts cold, as in Stable Baselines, whose files held no optimizer."""
        super()._restart_counter()
        if not self._has_trained:
            self.training_state.slots.clear()
            self._last_rate = None

    def update_inputs(self, rollout: Rollout, run: TrainingRun) -> dict[str, Any]:
        inputs = super().update_inputs(rollout, run) | ({} if self.gae_lambda is None else {"lam": self.gae_lambda})
        return {**inputs, "value_noise": self.np_random.standard_normal(rollout.rewards.size)}

    def run_update(self, inputs: Mapping[str, Any]) -> Arrays:
        if self._kfac is None:
            self._kfac, self._has_trained = self._make_kfac(inputs), True
        self._follow_rate(inputs["learning_rate"])
        self._latest_rate = inputs.get("learning_rate")
        return self._compiled(self.compute_update, whole=False)(self.descent.seeded(inputs, self.np_random))

    def _follow_rate(self, rate: float) -> None:
        """Drop a momentum that a risen rate would turn into steps far outside the trust region.

        Only the steps are bounded, so near the end of a schedule the momentum grows as the rate shrinks. When the next
        call takes the rate back to its start, a few such steps undo the whole training.
        """
        last, self._last_rate = self._last_rate, rate
        if last is None or rate <= last:
            return
        with eagerly():
            overshoot = float(self._kfac.overshoot(self.training_state.slots, rate, self.kfac_clip))
        if overshoot > LARGEST_OVERSHOOT:
            self.training_state.replace(
                {"kfac_momentum": np.zeros(self._policy_object.network.weights.size, np.float32)}
            )

    def _make_kfac(self, inputs: Mapping[str, Any]) -> Kfac:
        found = []

        def survey(state: Tensors, tensors: Tensors) -> tuple[Tensors, Tensors]:
            found.extend(self._measure(state["weights"], tensors)[3:])
            return {}, {}

        CompiledFunction(survey, jit_compile=False)(self.training_state.tensors(), inputs)
        blocks, factors = found  # pytype: disable=bad-unpacking
        kfac = Kfac(self._policy_object.network.weights, blocks, [factor.shape[0] for factor in factors])
        slots = self.training_state.slots
        self.training_state.replace({name: x for name, x in kfac.initial_slots().items() if name not in slots})
        return kfac

    def _measure(
        self, flat: tf.Tensor, inputs: Tensors
    ) -> tuple[Tensors, tf.Tensor, Tensors, list[Block], list[tf.Tensor]]:
        """The losses, their flat gradient, what layers have assigned to weights, and this batch's Kronecker factors."""
        rollout, layout = self._graph_of(inputs), self._policy_object.network.weights
        with self.descent.at({"weights": flat}, inputs) as weights:
            outputs = rollout.evaluate(weights, unroll=True)
        log_probs = outputs.distribution.logp(rollout.actions)
        likelihood = sampled_log_likelihood(log_probs, outputs.values, inputs["value_noise"], inputs["vf_fisher_coef"])
        trained = {name: weight for name, weight in weights.items() if name not in layout.frozen}
        blocks, factors = kronecker_factors(trained, likelihood)
        prepare = standardize if isinstance(self.action_space, spaces.Box) else tf.identity
        batch = epochs.whole_batch(rollout, weights, outputs, inputs, prepare)
        total, terms = self._checked_loss(outputs, batch, inputs)
        terms = epochs.mean_terms({"loss": total, **terms}) | batch.describe()
        gradient = poisoned(layout.gradient(weights.penalized(total), weights), total)
        return terms, gradient, weights.new_state, blocks, factors

    def compute_update(self, state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        def measure(state: Tensors, inputs: Tensors) -> tuple[Tensors, tf.Tensor, Tensors, tf.Tensor]:
            losses, gradient, assigned, _, factors = self._measure(state["weights"], inputs)
            return losses, gradient, assigned, self._kfac.average(state, factors)

        losses, gradient, assigned, factors = (fused(measure) if self._uses_xla() else measure)(state, inputs)
        changed = self._kfac.decompose(state, factors, inputs["kfac_update"])
        settings = inputs["learning_rate"], inputs["kfac_clip"], inputs.get("max_grad_norm")
        changed |= fused(self._kfac.step)(state | changed, gradient, *settings)
        return self.descent.settled(state, changed, assigned), losses

    def get_training_state(self, include_replay: bool) -> dict[str, Any]:
        return super().get_training_state(include_replay) | {"last_rate": self._last_rate}

    def set_training_state(self, state: Mapping[str, Any]) -> None:
        super().set_training_state(state)
        self._last_rate = state.get("last_rate", 0.0) if state else None
