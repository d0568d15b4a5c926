"""Actor-critic with experience replay."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any, Optional

import numpy as np
from gymnasium import spaces

from baselines_tf2.acer import surrogate
from baselines_tf2.acer.replay import SegmentReplay
from baselines_tf2.acer.runner import AcerRunner
from baselines_tf2.common.policies import ActorCriticPolicy
from baselines_tf2.core import epochs, logs
from baselines_tf2.core.hyperparameters import (
    Amount,
    Count,
    Curve,
    Flag,
    Fraction,
    Number,
    OptionalAmount,
    OptionalWhole,
    Unsaved,
    WholeSpan,
    with_defaults,
)
from baselines_tf2.core.on_policy import ActorCriticRLModel
from baselines_tf2.core.optimizers import Optimizer, RMSProp
from baselines_tf2.core.rate_schedule import SharedScheduler
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Arrays, Tensors
from baselines_tf2.engine.state import TrainingState
from baselines_tf2.experience.rollout import Rollout
from baselines_tf2.experience.rollout_view import RolloutView
from baselines_tf2.experience.training_run import Budget, TrainingRun
from baselines_tf2.networks.actor_critic import Outputs
from baselines_tf2.tf1.policy_base import registered_policies

_EPISODE_WINDOW = 40
_UNUSED_INPUTS = ("values", "log_probs", "last_values")
_Runner = AcerRunner


class ACER(ActorCriticRLModel):
    """ACER (Wang et al. 2017) for discrete actions: Retrace, bias correction, replay and a trust region.

    :param num_procs: an old name of ``n_cpu_tf_sess``.
    :param ent_coef: enters the logged loss and, as in Stable Baselines, not the gradient.
    :param max_grad_norm: None does not clip.
    :param buffer_size: like ``replay_start``, in steps of each env.
    :param replay_ratio: the mean number of replayed updates after each fresh one.
    :param correction_term: where the policy gradient's importance weights are truncated.
    :param alpha: the decay of the average network, from which ``delta`` bounds the step.
    :param bootstrap_truncated: bootstrap from the last observation of an episode that a time limit cut off.
    """

    ALGORITHM = "ACER"
    policy_aliases = registered_policies(ActorCriticPolicy)
    _ROUNDS_UP = True
    INPUTS = ("gamma", "q_coef", "ent_coef", "max_grad_norm", "correction_term", "alpha", "delta")
    INPUTS += ("rprop_alpha", "rprop_epsilon")
    GRAPH_SETTINGS = ("trust_region", "_diagnoses")
    LOGGED = ("loss", "entropy", "loss_q", "loss_f", "loss_bc", "loss_policy", *surrogate.DIAGNOSTICS)
    LOGGED += ("norm_grads", "norm_grads_q", "norm_grads_policy")
    SUMMARIES = {
        "loss": "loss/loss",
        "entropy": "loss/entropy_loss",
        "loss_policy": "loss/policy_gradient_loss",
        "loss_q": "loss/value_function_loss",
    }

    learning_rate_schedule: Any = None
    _scheduler: Any = None
    _diagnoses = False

    def __init__(
        self,
        policy: Any,
        env: Optional[Any],
        gamma: Fraction = 0.99,
        n_steps: Count = 20,
        num_procs: Unsaved = None,
        q_coef: Amount = 0.5,
        ent_coef: Number = 0.01,
        max_grad_norm: OptionalAmount = 10,
        learning_rate: Amount = 7e-4,
        lr_schedule: Curve = "linear",
        rprop_alpha: Fraction = 0.99,
        rprop_epsilon: Amount = 1e-5,
        buffer_size: WholeSpan = 5000,
        replay_ratio: Amount = 4,
        replay_start: WholeSpan = 1000,
        correction_term: Amount = 10.0,
        trust_region: Flag = True,
        alpha: Fraction = 0.99,
        delta: Amount = 1,
        verbose: int = 0,
        tensorboard_log: Unsaved = None,
        _init_setup_model: bool = True,
        policy_kwargs: Optional[Mapping[str, Any]] = None,
        full_tensorboard_log: bool = False,
        seed: OptionalWhole = None,
        n_cpu_tf_sess: Optional[int] = 1,
        bootstrap_truncated: Flag = False,
    ) -> None:
        if num_procs is not None:
            warnings.warn("num_procs has no effect: TensorFlow's threads belong to the process.", stacklevel=2)
        self.gamma, self.n_steps, self.bootstrap_truncated, self.num_procs = (
            gamma,
            n_steps,
            bootstrap_truncated,
            num_procs,
        )
        self.q_coef, self.ent_coef, self.max_grad_norm = q_coef, ent_coef, max_grad_norm
        self.learning_rate, self.lr_schedule = learning_rate, lr_schedule
        self.rprop_alpha, self.rprop_epsilon = rprop_alpha, rprop_epsilon
        self.buffer_size, self.replay_ratio, self.replay_start = buffer_size, replay_ratio, replay_start
        self.correction_term, self.trust_region, self.alpha, self.delta = correction_term, trust_region, alpha, delta
        self.tensorboard_log, self.full_tensorboard_log = tensorboard_log, full_tensorboard_log
        self.replay_buffer = SegmentReplay(1)
        options = {"policy_kwargs": policy_kwargs, "seed": seed, "n_cpu_tf_sess": n_cpu_tf_sess}
        super().__init__(policy, env, _init_setup_model, verbose, requires_vec_env=True, **options)

    learn = with_defaults(ActorCriticRLModel.learn, tb_log_name="ACER")

    def build_state(self) -> TrainingState:
        if not isinstance(self.action_space, spaces.Discrete):
            raise ValueError(f"ACER takes Discrete actions, not {self.action_space}. Use PPO2, A2C or ACKTR for these.")
        state = super().build_state()
        state.replace({"average": state.weights["weights"].tensor})
        return state

    def make_optimizers(self) -> Mapping[str, Optimizer]:
        return {"rmsprop": Optimizer(rule=RMSProp("rprop_alpha", "rprop_epsilon"), clip_norm="max_grad_norm")}

    def loss(self, outputs: Outputs, batch: Any, inputs: Tensors) -> tuple[tf.Tensor, Tensors]:
        """A surrogate whose gradient is ACER's. ``batch`` is a ``surrogate.Steps``; ``outputs`` has ``q_values``."""
        return surrogate.surrogate_loss(outputs, batch, inputs)

    def update_inputs(self, rollout: Rollout, run: TrainingRun) -> dict[str, Any]:
        return {**self._numbers(*self.INPUTS), "learning_rate": self._rate(run)}

    def _make_runner(self) -> AcerRunner:
        return AcerRunner(self._vec_env, self, self.n_steps)

    def _prepare(self, budget: Budget, arguments: Mapping[str, Any]) -> None:
        self._scheduler = SharedScheduler(self, budget.total, 0)

    def _rate(self, run: TrainingRun) -> float:
        if self._scheduler.taken_over:
            return max(self.learning_rate_schedule.value_steps(run.budget.done + self.n_batch), 0.0)
        self._scheduler.follow(0)
        return self.learning_rate * self._decay(self.lr_schedule, run.budget.done + self.n_batch, run)

    def _assign_parameters(self, arrays: Mapping[str, np.ndarray]) -> None:
        super()._assign_parameters(arrays)
        self._sync_targets()

    def _sync_targets(self) -> None:
        """The trust region lies around the average network, so that starts again from the new weights."""
        self.training_state.replace({"average": self._policy_object.network.weights.tensor})

    def _restart_counter(self) -> None:
        super()._restart_counter()
        self.replay_buffer = SegmentReplay(self.replay_buffer.capacity)

    def _resize(self) -> None:
        super()._resize()
        replay = self.replay_buffer
        if replay.capacity != self._capacity() or replay.n_envs not in (0, self.n_envs):
            self._refill_replay(replay.get_state())

    def _capacity(self) -> int:
        return max(self.buffer_size // self.n_steps, 1)

    def _refill_replay(self, state: Mapping[str, np.ndarray]) -> None:
        replay = self.replay_buffer = SegmentReplay.from_state(state, self._capacity(), self.n_envs)
        lost = np.prod(state["rewards"].shape[:2]) - len(replay) * self.n_envs if state else 0
        if lost:
            warnings.warn(
                f"ACER's replay buffer dropped its {lost} oldest segments: it holds at most buffer_size steps for each "
                f"of the {self.n_envs} envs, and equally many for all.",
                stacklevel=2,
            )

    def train_on(self, rollout: Rollout, run: TrainingRun) -> Arrays:
        inputs = self.update_inputs(rollout, run)
        self._diagnoses = self.verbose >= 1 or run.metrics is not None
        segments = {name: x for name, x in rollout.inputs().items() if name not in _UNUSED_INPUTS}
        fresh = rollout.behaviour is None
        if fresh:
            segments["behaviour"] = np.zeros((*rollout.rewards.shape, self.action_space.n), np.float32)
        outputs = self.run_update({**inputs, **segments, "fresh": fresh})
        probabilities = outputs.pop("probabilities")
        segments["behaviour"] = probabilities if fresh else rollout.behaviour
        if self.replay_ratio > 0:
            self._remember(segments)
            if len(self.replay_buffer) >= self.replay_start // self.n_steps:
                for _ in range(self.np_random.poisson(self.replay_ratio)):
                    self.run_update({**inputs, **self.replay_buffer.sample(self.np_random), "fresh": 0})
        return outputs

    def _remember(self, segments: Arrays) -> None:
        if not self.replay_buffer.accepts(segments):
            warnings.warn("n_steps or bootstrap_truncated changed, so ACER's replay buffer starts empty.", stacklevel=2)
            self.replay_buffer = SegmentReplay(self._capacity())
        self.replay_buffer.add(segments)

    def compute_update(self, state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        rollout, average = self._graph_of(inputs), state["average"]
        with self.descent.at(state, inputs) as weights:
            outputs = rollout.evaluate(weights)
            steps = surrogate.steps_of(rollout, weights, outputs, average if self.trust_region else None, inputs)
            total, terms = self._checked_loss(outputs, steps, inputs)
        changed = self.descent.step(state, weights, {"weights": total}, inputs)
        changed["average"] = average + (1 - inputs["alpha"]) * (changed["weights"] - average)
        loss = total, epochs.mean_terms(terms)
        return changed, surrogate.report(rollout, weights, outputs, loss, inputs, self._diagnoses)

    def _logs_at(self, update: int, log_interval: int) -> bool:
        return (update - 1) % log_interval == 0

    def log_row(self, outputs: Mapping[str, Any], update: int, run: TrainingRun) -> dict[str, Any]:
        means = {"mean_episode_length": "l", "mean_episode_reward": "r"}
        return {
            **logs.logged_terms(self, outputs),
            **{
                name: self.episodes.mean(key, _EPISODE_WINDOW) if self.ep_info_buf else 0 for name, key in means.items()
            },
            "total_timesteps": self.num_timesteps,
            "fps": run.fps,
        }

    def step_aliases(self, view: RolloutView) -> dict[str, Callable[[], Any]]:
        return {
            "mus": lambda: view.latest(view.probabilities_at),
            "mb_mus": lambda: view.so_far(view.probabilities_at),
            "enc_obs": lambda: view.rollout.observations[: len(view.states)],
            "buffer": lambda: self.replay_buffer,
            "episode_stats": lambda: self.episodes,
        }

    def get_training_state(self, include_replay: bool) -> dict[str, Any]:
        return super().get_training_state(include_replay) | {
            "replay": self.replay_buffer.get_state() if include_replay else {}
        }

    def set_training_state(self, state: Mapping[str, Any]) -> None:
        super().set_training_state(state)
        if state.get("replay"):
            self._refill_replay(state["replay"])

    def _detached(self) -> dict[str, Any]:
        return {**super()._detached(), "_scheduler": None}
