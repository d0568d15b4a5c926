"""Soft Actor-Critic."""

from collections.abc import Mapping
from typing import Any, Optional

import numpy as np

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
    with_defaults,
)
from baselines_tf2.core.keras_optimizer import OptionalOptimizer
from baselines_tf2.core.off_policy import OffPolicyRLModel
from baselines_tf2.core.optimizers import Optimizer
from baselines_tf2.core.saving import StoredModel
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Arrays, Tensors
from baselines_tf2.engine.state import TrainingState
from baselines_tf2.experience.replay import bellman_targets
from baselines_tf2.experience.training_run import TrainingRun
from baselines_tf2.networks.parts import Part
from baselines_tf2.networks.policy import make_policy
from baselines_tf2.sac import soft
from baselines_tf2.sac.losses import critic_loss, value_loss
from baselines_tf2.sac.policies import SACPolicy
from baselines_tf2.sac.soft import Coefficient, Entropy
from baselines_tf2.tf1.policy_base import registered_policies

_OTHER_VERSION = (
    "value_network decides which networks a model has, so it cannot change. To start from this model's weights, create "
    "a new SAC with the other value, and call its load_parameters(path, exact_match=False)."
)


class SAC(OffPolicyRLModel):
    """Soft Actor-Critic (Haarnoja et al. 2018).

    :param learning_rate: a number or a function of the progress remaining, from 1 to 0.
    :param learning_starts: timesteps of uniform actions before the first update.
    :param train_freq: steps of every env between two rounds of updates.
    :param tau: how far the target moves towards the online network, at every ``target_update_interval`` updates.
    :param ent_coef: the weight of the entropy; ``"auto"`` learns it, and ``"auto_0.1"`` starts that at 0.1.
    :param gradient_steps: updates per round: a count, -1, a fraction of the collected steps, or a multiple like "2x".
    :param target_entropy: what a learned coefficient aims at; ``"auto"`` is minus the size of an action.
    :param action_noise: added to the actor's samples in training.
    :param random_exploration: the probability of a uniform action.
    :param bootstrap_truncated: bootstrap from the last observation of an episode that a time limit cut off.
    :param optimizer: a Keras optimizer to use in place of Adam for the networks. ``learning_rate`` stays the rate.
    :param value_network: False gives the later version (Haarnoja et al. 2019), in which the two critics have targets.
    :param n_step_returns: how many steps' rewards a target adds up before it bootstraps.
    :param compute_dtype: ``"bfloat16"`` multiplies in that type in updates. The weights stay float32.
    """

    ALGORITHM = "SAC"
    policy_aliases = registered_policies(SACPolicy)
    _OPTIONAL_PARAMETERS = (soft.LOG_ENT_COEF,)
    INPUTS = ("gamma",)
    GRAPH_SETTINGS = ("value_network",)
    _LATER_OPTIONS = {"value_network": True}
    LOGGED = ("policy_loss", "qf1_loss", "qf2_loss", "value_loss", "entropy", "ent_coef_loss", "ent_coef")
    SUMMARIES = {name: f"loss/{name}" for name in (*LOGGED, "learning_rate")}

    value_network = True

    @namesakes.yields_names("n_step_returns", "value_network", "compute_dtype")
    def __init__(
        self,
        policy: Any,
        env: Optional[Any],
        gamma: Fraction = 0.99,
        learning_rate: Rate = 3e-4,
        buffer_size: Span = 50000,
        learning_starts: Timestep = 100,
        train_freq: Span = 1,
        batch_size: Count = 64,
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
        n_cpu_tf_sess: Optional[int] = None,
        bootstrap_truncated: Flag = False,
        optimizer: OptionalOptimizer = None,
        value_network: Flag = True,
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
        self.bootstrap_truncated = bootstrap_truncated
        self.optimizer = optimizer
        namesakes.assign(self, n_step_returns=n_step_returns, compute_dtype=compute_dtype, value_network=value_network)
        options = {"policy_kwargs": policy_kwargs, "seed": seed, "n_cpu_tf_sess": n_cpu_tf_sess}
        super().__init__(policy, env, None, _init_setup_model, verbose, policy_base=SACPolicy, **options)

    learn = with_defaults(OffPolicyRLModel.learn, log_interval=4, tb_log_name="SAC")
    predict = with_defaults(OffPolicyRLModel.predict, deterministic=True)

    def build_state(self) -> TrainingState:
        return soft.with_entropy_weight(self, super().build_state())

    def update_inputs(self, run: TrainingRun) -> dict[str, Any]:
        return super().update_inputs(run) | soft.entropy_inputs(self)

    @property
    def _has_value_network(self) -> bool:
        return self._option("value_network")

    def make_target(self) -> Part:
        policy = self.policy_object
        names = policy.network.value_names if self._has_value_network else policy.weight_names("critics")
        return Part(policy.network.weights, names, "target/")

    def make_optimizers(self) -> Mapping[str, Optimizer]:
        return soft.optimizers(self.training_state, joint=self._has_value_network)

    def draw_batches(self, count: int, **options: Any) -> Arrays:
        """Adds the actor's ``noise``, each update's ``tau``, and for target critics the actor's ``next_noise``."""
        noises = ("noise",) if self._has_value_network else ("noise", "next_noise")
        return soft.with_draws(self, super().draw_batches(count, **options), noises)

    def update_step(self, state: Tensors, batch: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        """All parts step at once if there is a value network. Otherwise the critics go first."""
        if self._has_value_network:
            return super().update_step(state, batch, inputs)
        return soft.critics_then_actor(self, state, batch, inputs)

    def _make_policy(self) -> Any:
        if "value_network" in self.policy_kwargs:
            raise ValueError("value_network is an argument of SAC. Take it out of policy_kwargs.")
        options = {**self.policy_kwargs, **({} if self._has_value_network else {"value_network": False})}
        policy = make_policy(self.policy, self._input_space, self.action_space, self.n_envs, options, self.mask_actions)
        if not self._has_value_network and policy.network.value_names:
            raise ValueError(
                f"{type(policy).__name__} builds a value network, so it cannot train with value_network=False. Use a "
                "built-in policy, or a subclass that builds no TF1 graph and passes its keyword arguments on."
            )
        return policy

    def _check_ready(self) -> None:
        super()._check_ready()
        if self._has_value_network != bool(getattr(self.policy_object.network, "value_names", True)):
            raise ValueError(_OTHER_VERSION)

    def _stored_parameters(self, stored: StoredModel) -> Mapping[str, np.ndarray]:
        if self._has_value_network != ("value_network" not in stored.state.get("later_options", ())):
            raise ValueError(_OTHER_VERSION)
        return super()._stored_parameters(stored)

    def losses(self, weights: Tensors, target: Tensors, batch: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        """Those of the ``actor``, of all ``critics`` together, and of ``log_ent_coef`` if it is learned."""
        network, observations, following = self.policy_object.network, batch["observations"], batch["next_observations"]
        ent_coef = soft.entropy_weight(weights, inputs)
        if self._has_value_network:
            next_values = network.critics(target, following, batch["actions"])[2]
        else:
            then = network.actor(target, following, batch["next_noise"])
            next_values = tf.minimum(*network.critics(target, following, then.actions)) - ent_coef * then.log_probs
        targets = bellman_targets(batch, inputs["gamma"], next_values)
        q1, q2, *values = network.critics(weights, observations, batch["actions"])
        choice = network.actor(weights, observations, batch["noise"])
        own_q1, own_q2, *_ = network.critics(weights, observations, choice.actions)
        least = tf.minimum(own_q1, own_q2)
        errors = {"qf1_loss": critic_loss(q1, targets), "qf2_loss": critic_loss(q2, targets)}
        if self._has_value_network:
            errors["value_loss"] = value_loss(values[0], least, choice.log_probs, ent_coef)
        return soft.with_actor_losses(errors, choice, own_q1 if self._has_value_network else least, weights, inputs)
