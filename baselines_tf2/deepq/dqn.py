"""Deep Q-Networks."""

import math
from collections.abc import Mapping
from typing import Any, Optional, Self

import numpy as np

from baselines_tf2._overrides import assigned
from baselines_tf2.core import logs, namesakes
from baselines_tf2.core.gradient_steps import GradientSteps
from baselines_tf2.core.hyperparameters import (
    Amount,
    ComputeDtype,
    Count,
    Flag,
    Fraction,
    OptionalAmount,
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
from baselines_tf2.core.saving import StoredModel
from baselines_tf2.core.schedules import LinearSchedule
from baselines_tf2.deepq.exploration import EpsilonGreedy
from baselines_tf2.deepq.losses import best_values, chosen, huber
from baselines_tf2.deepq.param_noise import SCOPES
from baselines_tf2.deepq.policies import DQNPolicy, LnMlpPolicy
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Tensors
from baselines_tf2.engine.state import TrainingState
from baselines_tf2.experience.buffers import PrioritizedReplayBuffer
from baselines_tf2.experience.likelihoods import pair_up
from baselines_tf2.experience.replay import bellman_targets
from baselines_tf2.experience.training_run import Budget, TrainingRun
from baselines_tf2.networks.masking import masked_scores
from baselines_tf2.networks.parts import Part
from baselines_tf2.tf1.policy_base import registered_policies

_GRADIENT_LIMIT = 10.0


class DQN(OffPolicyRLModel):
    """DQN (Mnih et al. 2015), by default with double Q-learning and a dueling network.

    :param learning_rate: a number or a function of the progress remaining, from 1 to 0.
    :param exploration_fraction: epsilon falls until ``num_timesteps`` is this fraction of ``total_timesteps``.
    :param train_freq: steps of every env between two rounds of updates.
    :param learning_starts: timesteps before the first update.
    :param target_network_update_freq: timesteps between two copies to the target network.
    :param prioritized_replay_beta_iters: timesteps until beta has risen to 1; by default ``total_timesteps``.
    :param prioritized_replay_eps: added to each TD error's size to give a priority.
    :param param_noise: explore with noise on the weights, not with random actions.
    :param gradient_steps: updates per round: a count, -1, a fraction of the collected steps, or a multiple like "2x".
    :param bootstrap_truncated: bootstrap from the last observation of an episode that a time limit cut off.
    :param optimizer: a Keras optimizer to use in place of Adam. ``learning_rate`` stays the rate.
    :param mask_actions: take only the actions that the env's ``action_masks()`` or ``info["action_mask"]`` allows.
    :param n_step_returns: how many steps' rewards a target adds up before it bootstraps.
    :param compute_dtype: ``"bfloat16"`` multiplies in that type in updates. The weights stay float32.
    """

    ALGORITHM = "DQN"
    policy_aliases = registered_policies(DQNPolicy)
    _ANNOUNCES_IDLE_ROUNDS = False
    _OPTIONAL_PARAMETERS = SCOPES
    INPUTS = ("gamma",)
    GRAPH_SETTINGS = ("double_q",)
    SUMMARIES = {
        "loss": "loss/loss",
        "td_error": "loss/td_error",
        "rewards": "input_info/rewards",
        "importance": "input_info/importance_weights",
    }

    @namesakes.yields_names("n_step_returns", "compute_dtype")
    def __init__(
        self,
        policy: Any,
        env: Optional[Any],
        gamma: Fraction = 0.99,
        learning_rate: Rate = 5e-4,
        buffer_size: Span = 50000,
        exploration_fraction: Amount = 0.1,
        exploration_final_eps: Fraction = 0.02,
        exploration_initial_eps: Fraction = 1.0,
        train_freq: Span = 1,
        batch_size: Count = 32,
        double_q: Flag = True,
        learning_starts: Timestep = 1000,
        target_network_update_freq: Span = 500,
        prioritized_replay: Flag = False,
        prioritized_replay_alpha: Amount = 0.6,
        prioritized_replay_beta0: Amount = 0.4,
        prioritized_replay_beta_iters: OptionalAmount = None,
        prioritized_replay_eps: Amount = 1e-6,
        param_noise: Flag = False,
        n_cpu_tf_sess: Optional[int] = None,
        verbose: int = 0,
        tensorboard_log: Unsaved = None,
        _init_setup_model: bool = True,
        policy_kwargs: Optional[Mapping[str, Any]] = None,
        full_tensorboard_log: bool = False,
        seed: OptionalWhole = None,
        gradient_steps: GradientSteps = 1,
        bootstrap_truncated: Flag = False,
        optimizer: OptionalOptimizer = None,
        mask_actions: Flag = False,
        n_step_returns: Count = 1,
        compute_dtype: ComputeDtype = "float32",
    ) -> None:
        self.gamma, self.learning_rate, self.batch_size, self.double_q = gamma, learning_rate, batch_size, double_q
        self.buffer_size, self.learning_starts = buffer_size, learning_starts
        self.train_freq, self.gradient_steps = train_freq, gradient_steps
        self.target_network_update_freq = target_network_update_freq
        self.exploration_fraction, self.param_noise = exploration_fraction, param_noise
        self.exploration_initial_eps, self.exploration_final_eps = exploration_initial_eps, exploration_final_eps
        self.prioritized_replay, self.prioritized_replay_alpha = prioritized_replay, prioritized_replay_alpha
        self.prioritized_replay_beta0, self.prioritized_replay_eps = prioritized_replay_beta0, prioritized_replay_eps
        self.prioritized_replay_beta_iters = prioritized_replay_beta_iters
        self.tensorboard_log, self.full_tensorboard_log = tensorboard_log, full_tensorboard_log
        self.bootstrap_truncated = bootstrap_truncated
        #: Epsilon and beta as functions of ``num_timesteps``. Each ``learn`` makes them anew.
        self.exploration: Any = None
        self.beta_schedule: Any = None
        self.optimizer = optimizer
        self.mask_actions = mask_actions
        namesakes.assign(self, n_step_returns=n_step_returns, compute_dtype=compute_dtype)
        options = {"policy_kwargs": policy_kwargs, "seed": seed, "n_cpu_tf_sess": n_cpu_tf_sess}
        super().__init__(policy, env, None, _init_setup_model, verbose, policy_base=DQNPolicy, **options)

    learn = with_defaults(OffPolicyRLModel.learn, tb_log_name="DQN")
    predict = with_defaults(OffPolicyRLModel.predict, deterministic=True)
    step_model = OffPolicyRLModel.policy_tf

    def build_state(self) -> TrainingState:
        state = super().build_state()
        noise = self.explorer.noise
        noisy = {} if noise is None else {"perturbed": noise.acting, "adaptive": noise.trial}
        target = state.weights.pop(TARGET)
        state.weights = {"epsilon": self.explorer.weights, **state.weights, **noisy, TARGET: target}
        return state

    def make_explorer(self) -> EpsilonGreedy:
        return EpsilonGreedy(self)

    def make_target(self) -> Part:
        weights = self.policy_object.network.weights
        return Part(weights, list(weights.shapes), "deepq/target_q_func/", "deepq/")

    def make_optimizers(self) -> Mapping[str, Optimizer]:
        return {"adam": Optimizer(clip_each=_GRADIENT_LIMIT)}

    def losses(self, weights: Tensors, target: Tensors, batch: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        """The Huber loss of the TD errors, for ``"weights"``. Priorities come from the term ``errors``."""
        network, following = self.policy_object.network, batch["next_observations"]
        allowed = batch.get("next_action_masks")
        online = masked_scores(network.scores(dict(weights), following), allowed) if self.double_q else None
        next_values = best_values(masked_scores(network.q_values(target, following), allowed), online)
        q_values = chosen(network.q_values(weights, batch["observations"]), batch["actions"])
        errors = q_values - bellman_targets(batch, inputs["gamma"], next_values)
        loss = tf.reduce_mean(batch.get("importance", 1.0) * huber(errors))
        return {"weights": loss}, {"loss": loss, "errors": errors}

    def train_on(self, count: int, run: TrainingRun) -> Mapping[str, Any]:
        options = {"beta": self.beta_schedule.value(self.num_timesteps)} if self.prioritized_replay else {}
        rows = self.draw_batches(count, **options)
        slots = rows.pop("slots", None)
        outputs = self.run_update({"batches": rows, **self.update_inputs(run)})
        if slots is not None:
            if np.size(outputs.get("errors")) != slots.size:
                raise ValueError("prioritized_replay needs losses to return each row's TD error as the term 'errors'.")
            priorities = np.abs(outputs["errors"].ravel(), dtype=np.float64) + self.prioritized_replay_eps
            self.replay_buffer.update_priorities(slots.ravel(), priorities)
        if run.writer is not None:
            means = {
                "td_error": outputs.get("errors"),
                "rewards": rows["rewards"],
                "importance": rows.get("importance", 1),
            }
            outputs |= {name: np.mean(values) for name, values in means.items() if values is not None}
        return outputs

    def _buffer_recipe(self) -> tuple[Any, ...]:
        if self.prioritized_replay:
            return PrioritizedReplayBuffer, self.buffer_size, self.prioritized_replay_alpha
        return super()._buffer_recipe()

    def _prepare(self, budget: Budget, arguments: Mapping[str, Any]) -> None:
        super()._prepare(budget, arguments)
        if self.param_noise and self.explorer.noise is None:
            raise ValueError("The model was built without param_noise. To add it, use DQN.load(param_noise=True).")
        if self.prioritized_replay and not hasattr(self.replay_buffer, "update_priorities"):
            raise ValueError(
                f"prioritized_replay needs a buffer with update_priorities, which {type(self.replay_buffer).__name__} "
                "lacks. Set prioritized_replay=False."
            )
        steps = int(self.exploration_fraction * budget.total)
        self.exploration = LinearSchedule(steps, self.exploration_final_eps, self.exploration_initial_eps)
        steps = budget.total if self.prioritized_replay_beta_iters is None else self.prioritized_replay_beta_iters
        self.beta_schedule = LinearSchedule(steps, 1.0, self.prioritized_replay_beta0)

    def act(
        self,
        obs: Any,
        stochastic: bool = True,
        update_eps: float = -1,
        reset: Optional[bool] = None,
        update_param_noise_threshold: Optional[float] = None,
        update_param_noise_scale: Optional[bool] = None,
    ) -> np.ndarray:
        """The actions with which training explores, for a batch of observations.

        :param stochastic: False takes the best actions.
        :param update_eps: the probability of a random action from now on. A negative one keeps the last.
        :param update_param_noise_threshold: act with parameter noise, which adapts to this divergence and which
            ``reset`` draws anew. ``update_param_noise_scale`` is not used.
        """
        batch = self.step_model.batch(obs)
        if not stochastic:
            return self.step_model.best_actions(batch)[0]
        if self.explorer.noise is None or update_param_noise_threshold is None:
            return self.explorer.choose(batch, self.explorer.epsilon if update_eps < 0 else update_eps, False, False)
        epsilon = -math.expm1(-update_param_noise_threshold) / (1 - 1 / self.action_space.n)
        return self.explorer.choose(batch, epsilon, True, bool(reset))

    def _may_train(self) -> bool:
        return self.num_timesteps > self.learning_starts and self.replay_buffer.can_sample(self.batch_size)

    def _after_updates(self) -> None:
        if self.num_timesteps % self.target_network_update_freq < self.n_envs and self._may_train():
            if assigned(self, "update_target"):
                self.update_target(sess=self.sess)  # pytype: disable=attribute-error
            else:
                self._sync_targets()

    def update_target(self, sess: Optional[Any] = None) -> None:
        """Copy the weights to the target network. ``sess`` is not used."""
        self._sync_targets()

    def _step_locals(self, run: TrainingRun, env_action: Any, reward: Any) -> dict[str, Any]:
        index = run.budget.done // self.n_envs - 1
        return {
            "env_action": env_action,
            "rew": reward,
            "update_eps": self.explorer.epsilon,
            "reset": False,
            "_": index,
        }

    def _report(self, run: TrainingRun, log_interval: Optional[int], n_ended: int, had_round: bool) -> None:
        if self.verbose >= 1 and log_interval and (self._collector.n_episodes + 1) % log_interval < n_ended:
            run.log(self.log_row(run))

    def log_row(self, run: TrainingRun) -> dict[str, Any]:
        collector = self._collector
        row = {
            "steps": self.num_timesteps,
            "episodes": collector.n_episodes + 1,
            "mean 100 episode reward": round(float(collector.mean_return()), 1),
            "% time spent exploring": int(100 * self.exploration.value(self.num_timesteps)),
        }
        return row | collector.success_rate() | logs.logged_terms(self, self._outputs)

    def proba_step(self, obs: Any, state: Optional[Any] = None, mask: Optional[Any] = None) -> np.ndarray:
        """See :meth:`DQNPolicy.proba_step`."""
        return self.step_model.proba_step(obs, state, mask)

    def action_probability(
        self,
        observation: Any,
        state: Optional[Any] = None,
        mask: Optional[Any] = None,
        actions: Optional[Any] = None,
        logp: bool = False,
        action_masks: Optional[Any] = None,
    ) -> np.ndarray:
        """The softmax of the Q-values at one observation or at each of a batch.

        :param actions: one for each observation, one for all, or any number for a single observation. Their
            probabilities are returned as a column.
        :param logp: with ``actions``, return logarithms.
        :param action_masks: for a model with ``mask_actions``: which actions are allowed, for each observation or all.
        """
        batch, batched = self._as_batch(observation, action_masks)
        result = (
            self.proba_step(batch, state, mask) if assigned(self, "proba_step") else self.step_model.proba_step(batch)
        )
        if actions is not None:
            rows, taken = pair_up(self.action_space, actions, len(batch))
            result = result[rows, taken.astype(np.int64)][:, None]
            result = np.log(result) if logp else result
        return result if batched or len(result) > 1 else result[0]

    @classmethod
    def _from_stored(cls, stored: StoredModel, env: Optional[Any], overrides: Mapping[str, Any]) -> Self:
        if stored.is_legacy and "policy" not in overrides:
            policy = stored.get("policy")
            kwargs = overrides.get("policy_kwargs") or stored.get("policy_kwargs")
            # Stable Baselines' LnMlpPolicy built a dueling network whatever it was told.
            declined = not {**getattr(policy, "keywords", {}), **kwargs}.get("dueling", True)
            if declined and LnMlpPolicy in getattr(policy, "func", policy).__mro__:
                overrides = {**overrides, "policy": policy, "policy_kwargs": {**kwargs, "dueling": True}}
        return super()._from_stored(stored, env, overrides)

    def get_training_state(self, include_replay: bool) -> dict[str, Any]:
        noise = {} if self.explorer.noise is None else {"noise_scale": self.explorer.noise.scale}
        return super().get_training_state(include_replay) | noise

    def set_training_state(self, state: Mapping[str, Any]) -> None:
        super().set_training_state(state)
        self.explorer.epsilon = float(self.explorer.weights.tensor.numpy()[0])
        if self.explorer.noise is not None:
            self.explorer.noise.scale = state.get("noise_scale", self.explorer.noise.scale)
