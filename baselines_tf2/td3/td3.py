"""Twin Delayed DDPG."""

from collections.abc import Mapping
from typing import Any, Optional

from baselines_tf2.core import namesakes
from baselines_tf2.core.exploration import OptionalNoise
from baselines_tf2.core.gradient_steps import GradientSteps
from baselines_tf2.core.hyperparameters import (
    Amount,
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
from baselines_tf2.core.off_policy import TARGET, OffPolicyRLModel
from baselines_tf2.core.optimizers import Optimizer
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Arrays, Tensors
from baselines_tf2.experience.replay import bellman_targets
from baselines_tf2.td3.policies import TD3Policy
from baselines_tf2.tf1.policy_base import registered_policies


class TD3(OffPolicyRLModel):
    """TD3 (Fujimoto et al. 2018). It explores only if it is given ``action_noise`` or ``random_exploration``.

    :param learning_rate: a number or a function of the progress remaining, from 1 to 0.
    :param learning_starts: timesteps of uniform actions before the first update.
    :param train_freq: steps of every env between two rounds of updates.
    :param gradient_steps: updates per round: a count, -1, a fraction of the collected steps, or a multiple like "2x".
    :param tau: how far the targets move towards the online networks.
    :param policy_delay: the actor and all targets move once in so many updates.
    :param target_policy_noise: the deviation of the noise on the target's action, cut off at ``target_noise_clip``.
    :param random_exploration: the probability of a uniform action.
    :param bootstrap_truncated: bootstrap from the last observation of an episode that a time limit cut off.
    :param optimizer: a Keras optimizer to use in place of Adam. ``learning_rate`` stays the rate.
    :param n_step_returns: how many steps' rewards a target adds up before it bootstraps.
    :param compute_dtype: ``"bfloat16"`` multiplies in that type in updates. The weights stay float32.
    """

    ALGORITHM = "TD3"
    policy_aliases = registered_policies(TD3Policy)
    INPUTS = ("gamma", "tau", "target_policy_noise", "target_noise_clip")
    LOGGED = ("qf1_loss", "qf2_loss")
    SUMMARIES = {name: f"loss/{name}" for name in (*LOGGED, "policy_loss", "learning_rate")}

    @namesakes.yields_names("n_step_returns", "compute_dtype")
    def __init__(
        self,
        policy: Any,
        env: Optional[Any],
        gamma: Fraction = 0.99,
        learning_rate: Rate = 3e-4,
        buffer_size: Span = 50000,
        learning_starts: Timestep = 100,
        train_freq: Span = 100,
        gradient_steps: GradientSteps = 100,
        batch_size: Count = 128,
        tau: Fraction = 0.005,
        policy_delay: Span = 2,
        action_noise: OptionalNoise = None,
        target_policy_noise: Amount = 0.2,
        target_noise_clip: Amount = 0.5,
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
        n_step_returns: Count = 1,
        compute_dtype: ComputeDtype = "float32",
    ) -> None:
        self.gamma, self.learning_rate, self.batch_size = gamma, learning_rate, batch_size
        self.buffer_size, self.learning_starts = buffer_size, learning_starts
        self.train_freq, self.gradient_steps = train_freq, gradient_steps
        self.tau, self.policy_delay = tau, policy_delay
        self.target_policy_noise, self.target_noise_clip = target_policy_noise, target_noise_clip
        self.action_noise, self.random_exploration = action_noise, random_exploration
        self.tensorboard_log, self.full_tensorboard_log = tensorboard_log, full_tensorboard_log
        self.bootstrap_truncated = bootstrap_truncated
        self.optimizer = optimizer
        namesakes.assign(self, n_step_returns=n_step_returns, compute_dtype=compute_dtype)
        options = {"policy_kwargs": policy_kwargs, "seed": seed, "n_cpu_tf_sess": n_cpu_tf_sess}
        super().__init__(policy, env, None, _init_setup_model, verbose, policy_base=TD3Policy, **options)

    learn = with_defaults(OffPolicyRLModel.learn, log_interval=4, tb_log_name="TD3")
    predict = with_defaults(OffPolicyRLModel.predict, deterministic=True)

    def make_optimizers(self) -> Mapping[str, Optimizer]:
        return {"critics_adam": Optimizer(["critics"]), "actor_adam": Optimizer(["actor"])}

    def draw_batches(self, count: int, **options: Any) -> Arrays:
        batches = super().draw_batches(count, **options)
        batches["noise"] = self.np_random.standard_normal(batches["actions"].shape)
        batches["moves_actor"] = self.every(self.policy_delay, count)
        return batches

    def losses(self, weights: Tensors, target: Tensors, batch: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        """Those of the two ``critics`` together, and of the ``actor``. A graph drops the one that it does not use."""
        network, limit = self.policy_object.network, inputs["target_noise_clip"]
        observations, following = batch["observations"], batch["next_observations"]
        noise = tf.clip_by_value(inputs["target_policy_noise"] * batch["noise"], -limit, limit)
        next_actions = tf.clip_by_value(network.actor(target, following) + noise, -1.0, 1.0)
        targets = bellman_targets(batch, inputs["gamma"], tf.minimum(*network.critics(target, following, next_actions)))
        q_values = network.critics(weights, observations, batch["actions"])
        first, second = (tf.reduce_mean(tf.square(q - targets)) for q in q_values)
        own_values = network.critics(weights, observations, network.actor(weights, observations))[0]
        return {"critics": first + second, "actor": -tf.reduce_mean(own_values)}, {
            "qf1_loss": first,
            "qf2_loss": second,
        }

    def update_step(self, state: Tensors, batch: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        """A step of the critics. Every ``policy_delay`` times, one of the actor on the new critics and the targets'."""
        weights, losses, terms = self.losses_at(state, batch, inputs)
        changed = self.descent.step(state, weights, {**losses, "actor": None}, inputs)
        state, delayed = state | changed, ("weights", "actor_adam", TARGET)

        def move_actor() -> list[tf.Tensor]:
            weights, losses, _ = self.losses_at(state, batch, inputs)
            moved = state | self.descent.step(state, weights, {**losses, "critics": None}, inputs)
            moved |= self.moved_target(moved, inputs["tau"])
            return [*(moved[name] for name in delayed), losses["actor"]]

        rest = [*(state[name] for name in delayed), tf.constant(0.0)]
        *moved, policy_loss = tf.cond(batch["moves_actor"] > 0, move_actor, lambda: rest)
        return changed | dict(zip(delayed, moved, strict=True)), {**terms, "policy_loss": policy_loss}

    def run_update(self, inputs: Mapping[str, Any]) -> Arrays:
        """``policy_loss`` is the mean over the updates that moved the actor, and is left out if none did."""
        outputs, share = super().run_update(inputs), inputs["batches"]["moves_actor"].mean()
        policy_loss = outputs.pop("policy_loss")
        return {**outputs, "policy_loss": policy_loss / share} if share else outputs
