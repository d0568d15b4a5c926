"""Truncated Quantile Critics."""

from collections.abc import Mapping
from typing import Any, Optional

from baselines_tf2.core import namesakes
from baselines_tf2.core.exploration import OptionalNoise
from baselines_tf2.core.gradient_steps import GradientSteps
from baselines_tf2.core.hyperparameters import (
    ComputeDtype,
    Count,
    Flag,
    Fraction,
    OptionalWhole,
    Rate,
    Span,
    Timestep,
    Unsaved,
    Whole,
    with_defaults,
)
from baselines_tf2.core.keras_optimizer import OptionalOptimizer
from baselines_tf2.core.off_policy import OffPolicyRLModel
from baselines_tf2.core.optimizers import Optimizer
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Arrays, Tensors
from baselines_tf2.engine.state import TrainingState
from baselines_tf2.experience.replay import discounts
from baselines_tf2.experience.training_run import TrainingRun
from baselines_tf2.networks.parts import Part
from baselines_tf2.sac import soft
from baselines_tf2.sac.soft import Coefficient, Entropy
from baselines_tf2.tqc.losses import lowest_atoms, quantile_huber_loss
from baselines_tf2.tqc.policies import POLICIES, TQCPolicy


class TQC(OffPolicyRLModel):
    """TQC (Kuznetsov et al. 2020): SAC with critics of quantiles, whose targets leave out the highest.

    The arguments that are not listed here are those of :class:`~baselines_tf2.sac.SAC`.

    :param top_quantiles_to_drop_per_net: times ``n_critics``, how many of all critics' quantiles a target leaves out.
    :param compute_dtype: ``"bfloat16"`` multiplies in that type in updates. The weights stay float32.
    """

    ALGORITHM = "TQC"
    policy_aliases = POLICIES
    _OPTIONAL_PARAMETERS = (soft.LOG_ENT_COEF,)
    INPUTS = ("gamma",)
    GRAPH_SETTINGS = ("top_quantiles_to_drop_per_net",)
    LOGGED = ("policy_loss", "critic_loss", "entropy", "ent_coef_loss", "ent_coef")
    SUMMARIES = {name: f"loss/{name}" for name in (*LOGGED, "learning_rate")}

    @namesakes.yields_names("n_step_returns", "compute_dtype")
    def __init__(
        self,
        policy: Any,
        env: Optional[Any],
        gamma: Fraction = 0.99,
        learning_rate: Rate = 3e-4,
        buffer_size: Span = 1_000_000,
        learning_starts: Timestep = 100,
        train_freq: Span = 1,
        batch_size: Count = 256,
        tau: Fraction = 0.005,
        ent_coef: Coefficient = "auto",
        target_update_interval: Span = 1,
        gradient_steps: GradientSteps = 1,
        target_entropy: Entropy = "auto",
        action_noise: OptionalNoise = None,
        random_exploration: Fraction = 0.0,
        verbose: int = 0,
        tensorboard_log: Unsaved = None,
        _init_setup_model: bool = True,
        policy_kwargs: Optional[Mapping[str, Any]] = None,
        full_tensorboard_log: bool = False,
        seed: OptionalWhole = None,
        bootstrap_truncated: Flag = True,
        optimizer: OptionalOptimizer = None,
        top_quantiles_to_drop_per_net: Whole = 2,
        n_step_returns: Count = 1,
        compute_dtype: ComputeDtype = "float32",
    ) -> None:
        self.gamma, self.learning_rate, self.batch_size = gamma, learning_rate, batch_size
        self.buffer_size, self.learning_starts = buffer_size, learning_starts
        self.train_freq, self.gradient_steps = train_freq, gradient_steps
        self.tau, self.target_update_interval = tau, target_update_interval
        self.ent_coef, self.target_entropy = ent_coef, target_entropy
        self.action_noise, self.random_exploration = action_noise, random_exploration
        self.tensorboard_log, self.full_tensorboard_log = tensorboard_log, full_tensorboard_log
        self.bootstrap_truncated, self.optimizer = bootstrap_truncated, optimizer
        self.top_quantiles_to_drop_per_net = top_quantiles_to_drop_per_net
        namesakes.assign(self, n_step_returns=n_step_returns, compute_dtype=compute_dtype)
        options = {"policy_base": TQCPolicy, "policy_kwargs": policy_kwargs, "seed": seed}
        super().__init__(policy, env, None, _init_setup_model, verbose, **options)

    learn = with_defaults(OffPolicyRLModel.learn, log_interval=4, tb_log_name="TQC")
    predict = with_defaults(OffPolicyRLModel.predict, deterministic=True)

    def build_state(self) -> TrainingState:
        return soft.with_entropy_weight(self, super().build_state())

    def update_inputs(self, run: TrainingRun) -> dict[str, Any]:
        return super().update_inputs(run) | soft.entropy_inputs(self)

    def make_target(self) -> Part:
        return Part(self.policy_object.network.weights, self.policy_object.weight_names("critics"), "target/")

    def make_optimizers(self) -> Mapping[str, Optimizer]:
        return soft.optimizers(self.training_state)

    def draw_batches(self, count: int, **options: Any) -> Arrays:
        """Adds the actor's ``noise`` and ``next_noise``, and each update's ``tau``."""
        return soft.with_draws(self, super().draw_batches(count, **options))

    def update_step(self, state: Tensors, batch: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        """A step of the critics, then one of the actor on the new critics."""
        return soft.critics_then_actor(self, state, batch, inputs)

    def _check_ready(self) -> None:
        super()._check_ready()
        if self.top_quantiles_to_drop_per_net >= self.policy_object.n_quantiles:
            raise ValueError(
                f"top_quantiles_to_drop_per_net={self.top_quantiles_to_drop_per_net} leaves none of a critic's "
                f"{self.policy_object.n_quantiles} quantiles. Drop fewer, or raise n_quantiles in policy_kwargs."
            )

    def losses(self, weights: Tensors, target: Tensors, batch: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        """Those of the ``actor``, of all ``critics`` together, and of ``log_ent_coef`` if it is learned."""
        network, observations, following = self.policy_object.network, batch["observations"], batch["next_observations"]
        then = network.actor(target, following, batch["next_noise"])
        pooled = tf.concat(network.critics(target, following, then.actions), axis=1)
        atoms = lowest_atoms(pooled, self.top_quantiles_to_drop_per_net * self.policy_object.n_critics)
        soft_atoms = atoms - soft.entropy_weight(weights, inputs) * then.log_probs[:, None]
        targets = batch["rewards"][:, None] + discounts(batch, inputs["gamma"])[:, None] * soft_atoms
        errors = [quantile_huber_loss(x, targets) for x in network.critics(weights, observations, batch["actions"])]
        choice = network.actor(weights, observations, batch["noise"])
        q_values = tf.reduce_mean(tf.concat(network.critics(weights, observations, choice.actions), axis=1), axis=1)
        return soft.with_actor_losses({"critic_loss": tf.reduce_mean(errors)}, choice, q_values, weights, inputs)
