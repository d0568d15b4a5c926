"""Proximal Policy Optimization with a clipped objective."""

from collections.abc import Mapping
from typing import Any, Optional

from baselines_tf2.common.policies import ActorCriticPolicy
from baselines_tf2.core import epochs, logs, namesakes
from baselines_tf2.core.epochs import Batch, minibatch_order
from baselines_tf2.core.hyperparameters import (
    Amount,
    ComputeDtype,
    Count,
    Flag,
    Fraction,
    Number,
    OptionalAmount,
    OptionalSchedule,
    OptionalWhole,
    Rate,
    Unsaved,
    scheduled,
    with_defaults,
)
from baselines_tf2.core.keras_optimizer import OptionalOptimizer
from baselines_tf2.core.on_policy import ActorCriticRLModel
from baselines_tf2.core.optimizers import Adam, Optimizer
from baselines_tf2.core.saving import StoredModel
from baselines_tf2.core.schedules import constfn, get_schedule_fn
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Tensors
from baselines_tf2.experience.returns import standardize
from baselines_tf2.experience.rollout import Rollout
from baselines_tf2.experience.rollout_view import swap_and_flatten
from baselines_tf2.experience.training_run import TrainingRun
from baselines_tf2.networks.actor_critic import Outputs
from baselines_tf2.ppo2.losses import clipped_fraction, clipped_policy_loss, clipped_value_loss
from baselines_tf2.ppo2.runner import Runner
from baselines_tf2.reporting.means import safe_mean
from baselines_tf2.tf1.policy_base import registered_policies

__all__ = ["PPO2", "Runner", "constfn", "get_schedule_fn", "safe_mean", "swap_and_flatten"]

# Epochs stop once the divergence is this many times target_kl, as in Spinning Up and Stable-Baselines3.
_KL_MARGIN = 1.5
_ADAM_EPSILON = 1e-5


class PPO2(ActorCriticRLModel):
    """PPO (Schulman et al. 2017) with minibatch epochs, a clipped critic and several envs.

    :param n_steps: per env in each rollout.
    :param learning_rate: like the two clip ranges, a number or a function of the progress remaining, from 1 to 0.
    :param max_grad_norm: None does not clip.
    :param lam: GAE's trade-off between bias (0) and variance (1).
    :param nminibatches: per epoch. It must divide ``n_batch``, or ``n_envs`` for a recurrent policy.
    :param noptepochs: passes over each rollout.
    :param cliprange_vf: for the critic, in units of reward. None uses ``cliprange``; a negative value does not clip.
    :param recompute_advantages: estimate advantages and returns anew, with the current critic, for each epoch.
    :param bootstrap_truncated: bootstrap from the last observation of an episode that a time limit cut off.
    :param data_parallel: under ``mpirun``, train one model on the rollouts of all processes.
    :param optimizer: a Keras optimizer to use in place of Adam. ``learning_rate`` stays the rate.
    :param mask_actions: take only the actions that the env's ``action_masks()`` or ``info["action_mask"]`` allows.
    :param target_kl: end an update early, once the policy's KL divergence on a minibatch is above 1.5 times this.
    :param normalize_advantage: standardize the advantages in each minibatch.
    :param minibatch_size: steps in a minibatch, with any number of envs. It takes the place of ``nminibatches``.
    :param compute_dtype: ``"bfloat16"`` multiplies in that type in updates. The weights stay float32.
    """

    ALGORITHM = "PPO2"
    policy_aliases = registered_policies(ActorCriticPolicy)
    INPUTS = ("gamma", "lam", "ent_coef", "vf_coef", "max_grad_norm")
    GRAPH_SETTINGS = ("recompute_advantages", "normalize_advantage")
    _LATER_OPTIONS = {"target_kl": None, "normalize_advantage": True, "minibatch_size": None}
    LOGGED = ("policy_loss", "value_loss", "policy_entropy", "approxkl", "clipfrac", "explained_variance")
    SUMMARIES = {
        "loss": "loss/loss",
        "policy_loss": "loss/policy_gradient_loss",
        "value_loss": "loss/value_function_loss",
        "policy_entropy": "loss/entropy_loss",
        "approxkl": "loss/approximate_kullback-leibler",
        "clipfrac": "loss/clip_factor",
        "returns": "input_info/discounted_rewards",
        "advantages": "input_info/advantage",
        "old_values": "input_info/old_value_pred",
        "old_neglogp": "input_info/old_neglog_action_probability",
        "learning_rate": "input_info/learning_rate",
        "cliprange": "input_info/clip_range",
        "cliprange_vf": "input_info/clip_range_vf",
    }

    @namesakes.yields_names("target_kl", "normalize_advantage", "minibatch_size", "compute_dtype")
    def __init__(
        self,
        policy: Any,
        env: Optional[Any],
        gamma: Fraction = 0.99,
        n_steps: Count = 128,
        ent_coef: Number = 0.01,
        learning_rate: Rate = 2.5e-4,
        vf_coef: Amount = 0.5,
        max_grad_norm: OptionalAmount = 0.5,
        lam: Fraction = 0.95,
        nminibatches: Count = 4,
        noptepochs: Count = 4,
        cliprange: Rate = 0.2,
        cliprange_vf: OptionalSchedule = None,
        verbose: int = 0,
        tensorboard_log: Unsaved = None,
        _init_setup_model: bool = True,
        policy_kwargs: Optional[Mapping[str, Any]] = None,
        full_tensorboard_log: bool = False,
        seed: OptionalWhole = None,
        n_cpu_tf_sess: Optional[int] = None,
        recompute_advantages: Flag = False,
        bootstrap_truncated: Flag = False,
        data_parallel: Flag = False,
        optimizer: OptionalOptimizer = None,
        mask_actions: Flag = False,
        target_kl: OptionalAmount = None,
        normalize_advantage: Flag = True,
        minibatch_size: Optional[Count] = None,
        compute_dtype: ComputeDtype = "float32",
    ) -> None:
        self.gamma, self.lam, self.n_steps = gamma, lam, n_steps
        self.ent_coef, self.vf_coef = ent_coef, vf_coef
        self.learning_rate, self.max_grad_norm = learning_rate, max_grad_norm
        self.nminibatches, self.noptepochs = nminibatches, noptepochs
        self.cliprange, self.cliprange_vf = cliprange, cliprange_vf
        self.tensorboard_log, self.full_tensorboard_log = tensorboard_log, full_tensorboard_log
        self.recompute_advantages, self.bootstrap_truncated = recompute_advantages, bootstrap_truncated
        self.data_parallel = data_parallel
        self.optimizer = optimizer
        self.mask_actions = mask_actions
        namesakes.assign(self, target_kl=target_kl, normalize_advantage=normalize_advantage)
        namesakes.assign(self, minibatch_size=minibatch_size, compute_dtype=compute_dtype)
        options = {"policy_kwargs": policy_kwargs, "seed": seed, "n_cpu_tf_sess": n_cpu_tf_sess}
        super().__init__(policy, env, _init_setup_model, verbose, requires_vec_env=True, **options)

    learn = with_defaults(ActorCriticRLModel.learn, log_interval=1, tb_log_name="PPO2")

    def make_optimizers(self) -> Mapping[str, Optimizer]:
        return {"adam": Optimizer(rule=Adam(_ADAM_EPSILON), clip_norm="max_grad_norm")}

    def loss(self, outputs: Outputs, batch: Batch, inputs: Tensors) -> tuple[tf.Tensor, Tensors]:
        """The clipped surrogate and the clipped critic's error, less the entropy bonus."""
        log_ratio = outputs.distribution.logp(batch.actions) - batch.old_log_probs
        advantages = standardize(batch.advantages) if self._option("normalize_advantage") else batch.advantages
        policy_loss = clipped_policy_loss(log_ratio, advantages, inputs["cliprange"])
        value_loss = clipped_value_loss(outputs.values, batch.old_values, batch.returns, inputs["cliprange_vf"])
        entropy = tf.reduce_mean(outputs.distribution.entropy())
        return policy_loss + inputs["vf_coef"] * value_loss - inputs["ent_coef"] * entropy, {
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "policy_entropy": entropy,
            "approxkl": 0.5 * tf.reduce_mean(tf.square(log_ratio)),
            "clipfrac": clipped_fraction(log_ratio, inputs["cliprange"]),
        }

    def update_inputs(self, rollout: Rollout, run: TrainingRun) -> dict[str, Any]:
        remaining, (_, size) = self.progress_remaining(run), self._shuffled()
        cliprange, target_kl = scheduled(self.cliprange, remaining), self._option("target_kl")
        return {
            **super().update_inputs(rollout, run),
            **({} if target_kl is None else {epochs.STOP_AT_KL: _KL_MARGIN * target_kl}),
            "cliprange": cliprange,
            "cliprange_vf": cliprange if self.cliprange_vf is None else scheduled(self.cliprange_vf, remaining),
            "order": minibatch_order(self.np_random, size, self.noptepochs, self._per_minibatch(size)),
        }

    def compute_update(self, state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        changed, batch, terms = epochs.step_in_epochs(
            self._graph_of(inputs), self.descent, self._checked_loss, state, inputs, self.recompute_advantages
        )
        acted = {"old_values": tf.reduce_mean(batch.old_values), "old_neglogp": -tf.reduce_mean(batch.old_log_probs)}
        return changed, epochs.averaged_over(self.descent, terms) | batch.describe() | acted

    @classmethod
    def _stored_settings(cls, stored: StoredModel, overrides: Mapping[str, Any]) -> dict[str, Any]:
        values = super()._stored_settings(stored, overrides)
        is_stored = "minibatch_size" in stored.state.get("later_options", ()) and "minibatch_size" not in overrides
        if "nminibatches" in overrides and is_stored:  # which would take their place
            del values["minibatch_size"]
        return values

    def _make_runner(self) -> Runner:
        return Runner(env=self._vec_env, model=self, n_steps=self.n_steps, gamma=self.gamma, lam=self.lam)

    def _shuffled(self) -> tuple[str, int]:
        """What the minibatches divide, and its size: a recurrent policy needs each env's steps in order."""
        return ("n_envs", self.n_envs) if self._is_recurrent() else ("n_batch", self.n_batch)

    def _per_minibatch(self, size: int) -> int:
        """How many of the ``size`` shuffled steps, or envs, a minibatch has."""
        if self._option("minibatch_size") is None:
            return size // self.nminibatches
        return min(max(self._option("minibatch_size") // (self.n_batch // size), 1), size)

    def _batch_problem(self) -> Optional[str]:
        name, size = self._shuffled()
        if self._option("minibatch_size") is not None or size % self.nminibatches == 0:
            return None
        divisors = [n for n in range(1, size + 1) if size % n == 0]
        nearest = sorted(sorted(divisors, key=lambda n: abs(n - self.nminibatches))[:8])
        why = "a recurrent policy's minibatches are whole envs" if name == "n_envs" else "n_envs * n_steps"
        return (
            f"nminibatches={self.nminibatches} does not divide {name}={size} ({why}). "
            f"Set model.nminibatches to a value that does: {', '.join(map(str, nearest))}."
        )

    def log_row(self, outputs: Mapping[str, Any], update: int, run: TrainingRun) -> dict[str, Any]:
        return {
            **logs.logged_terms(self, outputs),
            **self._episode_means(),
            "serial_timesteps": update * self.n_steps,
            "n_updates": update,
            "total_timesteps": self.num_timesteps,
            "fps": run.fps,
            "time_elapsed": run.elapsed,
        }
