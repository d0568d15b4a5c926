"""Deep Deterministic Policy Gradient."""

import math
import warnings
from collections.abc import Hashable, Mapping
from typing import Annotated, Any, Optional

import numpy as np
from gymnasium import spaces

from baselines_tf2._overrides import replaced
from baselines_tf2.core import logs
from baselines_tf2.core.exploration import BoxExplorer, OptionalNoise
from baselines_tf2.core.gradient_steps import GradientSteps
from baselines_tf2.core.hyperparameters import (
    Amount,
    Count,
    Flag,
    Fraction,
    Number,
    OptionalAmount,
    OptionalWhole,
    Rate,
    Rule,
    Span,
    Unsaved,
    Whole,
    optional,
    scheduled,
    with_defaults,
)
from baselines_tf2.core.off_policy import TARGET, OffPolicyRLModel
from baselines_tf2.core.optimizers import Optimizer
from baselines_tf2.ddpg.exploration import DDPGExplorer
from baselines_tf2.ddpg.losses import actor_and_critic_losses, with_targets
from baselines_tf2.ddpg.param_noise import SCOPES
from baselines_tf2.ddpg.policies import DDPGPolicy
from baselines_tf2.ddpg.reporting import Journal, average_rows
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Tensors
from baselines_tf2.engine.state import TrainingState
from baselines_tf2.envs.nests import is_nest
from baselines_tf2.experience.collector import Collector, Step
from baselines_tf2.experience.training_run import Budget, TrainingRun
from baselines_tf2.networks.running_totals import RunningTotals
from baselines_tf2.tf1.policy_base import registered_policies


def _bounds(value: Any) -> tuple[Any, Any]:
    if (
        not isinstance(value, (tuple, list, np.ndarray))
        or len(value) != 2
        or not np.all(np.float32(value[0]) <= np.float32(value[1]))
    ):
        raise ValueError
    return tuple(value)


def _spec(value: Any) -> Any:
    if not hasattr(value, "current_stddev"):
        raise ValueError
    return value


_Range = Annotated[tuple[float, float], Rule("a pair (low, high)", _bounds)]
_Spec = Annotated[Optional[Any], optional(Rule("an AdaptiveParamNoiseSpec(...)", _spec))]
OPTIMIZERS = {
    "actor_adam": Optimizer(["actor"], rate="actor_lr", clip_each="clip_norm"),
    "critic_adam": Optimizer(["critics"], rate="critic_lr", clip_each="clip_norm"),
}


class DDPG(OffPolicyRLModel):
    """DDPG (Lillicrap et al. 2016). Under ``mpirun`` the processes train one model, each on its own env and buffer.

    :param memory_policy: ignored. ``memory_limit`` is the old name of ``buffer_size``.
    :param eval_env: played without noise for ``nb_eval_steps`` after each round.
    :param nb_train_steps: updates per round: a count, -1, a fraction of the collected steps, or a multiple like "2x".
    :param nb_rollout_steps: steps of every env between two rounds.
    :param param_noise: an ``AdaptiveParamNoiseSpec``. Each round adapts it at its start, and again after every
        ``param_noise_adaption_interval`` updates.
    :param normalize_returns: let the critic predict standardized returns. Their statistics need ``enable_popart``.
    :param observation_range: observations are clipped to it, whether they are normalized or not.
    :param return_range: the critic's targets, and the values that the actor climbs, are clipped to it.
    :param actor_lr: like ``critic_lr``, a number or a function of the progress remaining, from 1 to 0.
    :param clip_norm: the largest norm of each tensor's gradient.
    :param reward_scale: multiplies rewards as they are stored.
    :param random_exploration: the probability of a uniform action.
    :param bootstrap_truncated: bootstrap from the last observation of an episode that a time limit cut off.
    """

    ALGORITHM = "DDPG"
    policy_aliases = registered_policies(DDPGPolicy)
    data_parallel = True
    _ROUND = ("nb_rollout_steps", "nb_train_steps")
    _OPTIONAL_PARAMETERS = (*SCOPES, "input/")
    INPUTS = ("gamma", "tau", "clip_norm")
    GRAPH_SETTINGS = ("enable_popart",)
    SUMMARIES = {
        "critic_target": "loss/critic_target",
        "actor_loss": "Adam_mpi/actor_loss",
        "critic_loss": "Adam_mpi/critic_loss",
        "rewards": "input_info/rewards",
        "param_noise_stddev": "input_info/param_noise_stddev",
    }

    def __init__(
        self,
        policy: Any,
        env: Optional[Any],
        gamma: Fraction = 0.99,
        memory_policy: Unsaved = None,
        eval_env: Unsaved = None,
        nb_train_steps: GradientSteps = 50,
        nb_rollout_steps: Count = 100,
        nb_eval_steps: Whole = 100,
        param_noise: _Spec = None,
        action_noise: OptionalNoise = None,
        normalize_observations: Flag = False,
        tau: Fraction = 0.001,
        batch_size: Count = 128,
        param_noise_adaption_interval: Span = 50,
        normalize_returns: Flag = False,
        enable_popart: Flag = False,
        observation_range: _Range = (-5.0, 5.0),
        critic_l2_reg: Amount = 0.0,
        return_range: _Range = (-math.inf, math.inf),
        actor_lr: Rate = 1e-4,
        critic_lr: Rate = 1e-3,
        clip_norm: OptionalAmount = None,
        reward_scale: Number = 1.0,
        render: Unsaved = False,
        render_eval: Unsaved = False,
        memory_limit: Unsaved = None,
        buffer_size: Span = 50000,
        random_exploration: Fraction = 0.0,
        verbose: int = 0,
        tensorboard_log: Unsaved = None,
        _init_setup_model: bool = True,
        policy_kwargs: Optional[Mapping[str, Any]] = None,
        full_tensorboard_log: bool = False,
        seed: OptionalWhole = None,
        n_cpu_tf_sess: Optional[int] = 1,
        bootstrap_truncated: Flag = False,
    ) -> None:
        if memory_policy is not None or memory_limit is not None:
            message = "memory_policy is ignored, and memory_limit is now called buffer_size."
            warnings.warn(message, DeprecationWarning, stacklevel=2)
        if normalize_returns and not enable_popart:
            message = "normalize_returns does nothing by itself: the statistics move only with enable_popart=True."
            warnings.warn(message, stacklevel=2)
        self.memory_policy, self.memory_limit = memory_policy, memory_limit
        self.buffer_size = buffer_size if memory_limit is None else memory_limit
        self.gamma, self.tau, self.batch_size, self.reward_scale = gamma, tau, batch_size, reward_scale
        self.nb_rollout_steps, self.nb_train_steps = nb_rollout_steps, nb_train_steps
        self.eval_env, self.nb_eval_steps, self.render, self.render_eval = eval_env, nb_eval_steps, render, render_eval
        self.param_noise, self.param_noise_adaption_interval = param_noise, param_noise_adaption_interval
        self.action_noise, self.random_exploration = action_noise, random_exploration
        self.normalize_observations, self.observation_range = normalize_observations, observation_range
        self.normalize_returns, self.enable_popart, self.return_range = normalize_returns, enable_popart, return_range
        self.actor_lr, self.critic_lr, self.critic_l2_reg, self.clip_norm = (
            actor_lr,
            critic_lr,
            critic_l2_reg,
            clip_norm,
        )
        self.tensorboard_log, self.full_tensorboard_log = tensorboard_log, full_tensorboard_log
        self.bootstrap_truncated = bootstrap_truncated
        self.obs_rms: Optional[RunningTotals] = None
        self.ret_rms: Optional[RunningTotals] = None
        self._journal = Journal(None)
        self._keeps_journal = False
        self._trial_observations: Optional[np.ndarray] = None
        options = {"policy_kwargs": policy_kwargs, "seed": seed, "n_cpu_tf_sess": n_cpu_tf_sess}
        super().__init__(policy, env, None, _init_setup_model, verbose, policy_base=DDPGPolicy, **options)

    learn = with_defaults(OffPolicyRLModel.learn, tb_log_name="DDPG")
    predict = with_defaults(OffPolicyRLModel.predict, deterministic=True)

    def build_state(self) -> TrainingState:
        if self.normalize_observations and isinstance(self.observation_space, spaces.MultiDiscrete):
            raise ValueError("MultiDiscrete observations are one-hot, so set normalize_observations=False.")
        if self.normalize_observations and is_nest(self.observation_space):
            raise ValueError("normalize_observations takes one array. For a Dict or a Tuple, use a VecNormalize.")
        state, shape = super().build_state(), self.observation_space.shape
        self.obs_rms = RunningTotals("input/obs_rms", shape) if self.normalize_observations else None
        self.ret_rms = RunningTotals("input/ret_rms", ()) if self.normalize_returns else None
        self.policy_object.current_filter, noise = self._filter, self.explorer.noise
        groups = {} if noise is None else {"perturbed": noise.acting, "adaptive": noise.trial}
        groups |= {TARGET: state.weights.pop(TARGET), "obs_rms": self.obs_rms, "ret_rms": self.ret_rms}
        state.weights |= {name: group for name, group in groups.items() if group is not None}
        return state

    def make_explorer(self) -> DDPGExplorer:
        return DDPGExplorer(self)

    def make_optimizers(self) -> Mapping[str, Optimizer]:
        return dict(OPTIMIZERS)

    def _detached(self) -> dict[str, Any]:
        return {**super()._detached(), "eval_env": None, "_journal": Journal(None)}

    def _filter(self) -> np.ndarray:
        moments = (0.0, 1.0) if self.obs_rms is None else self.obs_rms.moments()
        parts = (*moments, *self.observation_range)
        rows = np.empty((len(parts), *np.broadcast(*parts).shape), np.float32)
        rows[0], rows[1], rows[2], rows[3] = parts
        return rows

    def q_values(self, observation: Any, actions: Optional[Any] = None) -> np.ndarray:
        """The critic's values at a batch of observations, in units of the stored rewards.

        :param actions: within -1 and 1; by default the actor's.
        """
        policy = self.policy_tf
        batch, _ = self._as_batch(observation)
        values = policy.value(batch, policy.step(batch) if actions is None else actions).clip(*self.return_range)
        mean, std = (0, 1) if self.ret_rms is None else self.ret_rms.moments()
        return values * std + mean

    # Collecting

    def _prepare(self, budget: Budget, arguments: Mapping[str, Any]) -> None:
        super()._prepare(budget, arguments)
        built = {
            "param_noise": self.explorer.noise,
            "normalize_observations": self.obs_rms,
            "normalize_returns": self.ret_rms,
        }
        for name, part in built.items():
            if getattr(self, name) and part is None:
                raise ValueError(f"The model was built without {name}. To add it, use DDPG.load(path, {name}=...).")
        self._journal = Journal(self.eval_env)

    def _take_up(self, run: TrainingRun, restart: bool) -> Collector:
        logs = self.verbose >= 1 or self._group.size > 1
        self._keeps_journal = bool(run.locals["log_interval"]) and (logs or run.callback is not None)
        collector = super()._take_up(run, restart)
        self._journal.episodes_before_epoch = 0
        run.locals.set(**self._journal.lists())
        run.locals.providers.update(self._journal.providers(collector))
        run.locals.providers["q_value"] = lambda: self.q_values(run.locals["obs"])[:, None]
        return collector

    def _reset(self) -> None:
        self.explorer.renew_first()

    def _policy(
        self, obs: Any, apply_noise: bool = True, compute_q: bool = True
    ) -> tuple[np.ndarray, Optional[np.ndarray]]:
        """The action for one observation, within -1 and 1, and the value of the actor's own choice."""
        batch, _ = self._as_batch(np.reshape(obs, (-1, *self.policy_tf.ob_shape)))
        actions = BoxExplorer.noisy_actions(self.explorer, batch) if apply_noise else self.policy_tf.step(batch)
        return actions.ravel(), self.q_values(batch)[:, None] if compute_q else None

    def _take_step(self, run: TrainingRun) -> bool:
        go_on = super()._take_step(run)
        if self.render and self._group.rank == 0:
            self._vec_env.render()
        return all(self._group.gather(go_on))

    def _remember(self, step: Step, actions: np.ndarray) -> None:
        if self._keeps_journal:
            self._journal.epoch_actions.extend(actions)
            self._journal.epoch_qs.extend(self.q_values(step.seen.observations))
        super()._remember(step, actions)
        if self.obs_rms is not None and self._group.size > 1:
            self.obs_rms.update(np.concatenate(self._group.gather(step.raw.observations)))

    def _store_transition(self, obs: Any, action: Any, reward: Any, next_obs: Any, done: Any, info: Any) -> None:
        super()._store_transition(obs, action, np.multiply(reward, self.reward_scale), next_obs, done, info)
        if self.obs_rms is not None and self._group.size == 1:
            self.obs_rms.update(np.array([obs]))

    def _store_transitions(self, *columns: np.ndarray) -> None:
        observations, actions, rewards, *others = columns
        super()._store_transitions(observations, actions, rewards * self.reward_scale, *others)
        if self.obs_rms is not None and self._group.size == 1:
            self.obs_rms.update(observations)

    def _step_locals(self, run: TrainingRun, env_action: Any, reward: Any) -> dict[str, Any]:
        step = run.budget.done - self.n_envs
        return {"unscaled_action": env_action, "reward": reward, "step": step, "total_steps": step}

    # Training

    def _may_train(self) -> bool:
        return all(self._group.gather(super()._may_train()))

    def _updates_per_call(self) -> int:
        largest = super()._updates_per_call()
        return largest if self.param_noise is None else min(largest, self.param_noise_adaption_interval)

    def losses(self, weights: Tensors, target: Tensors, batch: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        """Those of the ``actor`` and of the one of its ``critics``. The batch already has the critic's ``targets``."""
        actor_loss, critic_loss = actor_and_critic_losses(self.policy_object, weights, batch, inputs)
        terms = {
            "actor_loss": actor_loss,
            "critic_loss": critic_loss,
            "critic_target": tf.reduce_mean(batch["targets"]),
        }
        return {"actor": actor_loss, "critics": critic_loss}, terms

    def update_step(self, state: Tensors, batch: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        popart = self.enable_popart and self.ret_rms is not None
        rescaled, batch = with_targets(self.policy_object, self._group, state, batch, inputs, popart)
        changed, terms = super().update_step(state | rescaled, batch, inputs)
        return rescaled | changed, terms

    def update_inputs(self, run: TrainingRun) -> dict[str, Any]:
        numbers = self._numbers(*self.INPUTS, *(["critic_l2_reg"] if self.critic_l2_reg else []))
        rates = {x: scheduled(getattr(self, x), self.progress_remaining(run)) for x in ("actor_lr", "critic_lr")}
        return {**numbers, **rates, "filter": self._filter(), "return_range": np.float32(self.return_range)}

    def train_on(self, count: int, run: TrainingRun) -> Mapping[str, Any]:
        rows, journal = self.draw_batches(count), self._journal
        if journal.reference is None:
            journal.reference = rows["observations"][0].copy(), rows["actions"][0].copy()
        self._trial_observations = rows["observations"][0].copy()
        distances = [] if self.param_noise is None else [self._adapt_param_noise()]
        outputs = self.run_update({"batches": rows, **self.update_inputs(run)})
        if self._keeps_journal:
            journal.epoch_adaptive_distances += distances
            journal.epoch_actor_losses.append(float(outputs["actor_loss"]))
            journal.epoch_critic_losses.append(float(outputs["critic_loss"]))
        return {**outputs, "rewards": rows["rewards"].mean(), **(self.param_noise.get_stats() if distances else {})}

    def _adapt_param_noise(self) -> float:
        """Try the parameter noise on the latest batch, adapt its size, and return how far it moved the actions."""
        if self.param_noise is None:
            return 0.0
        observations = (
            self.draw_batches(1)["observations"][0] if self._trial_observations is None else self._trial_observations
        )
        distance = self.explorer.noise.distance(observations, self.param_noise.current_stddev, self.np_random)
        mean = float(np.mean(self._group.gather(distance)))
        self.param_noise.adapt(mean)
        return mean

    def _design(self, *key: Hashable) -> Optional[Hashable]:
        policy = self._policy_object
        return None if replaced(policy, "filtered") else super()._design(*key, policy.scale)

    # Logging

    def log_row(self, run: TrainingRun) -> dict[str, Any]:
        """The logger's values, at every ``log_interval`` rounds."""
        row = self._journal.end_epoch(self._collector) | self._journal.compare(self, self.explorer.actor_actions)
        return {
            **row,
            **logs.logged_terms(self, self._outputs),
            "total/duration": run.elapsed,
            "total/steps_per_second": run.fps,
        }

    def _report(self, run: TrainingRun, log_interval: Optional[int], n_ended: int, had_round: bool) -> None:
        if not had_round:
            return
        journal = self._journal
        journal.evaluate(self)
        journal.rounds += 1
        if not self._keeps_journal or journal.rounds % log_interval:
            return
        row = self.log_row(run)
        if self._group.size > 1:
            row = average_rows(self._group.gather(row))
        if self.verbose >= 1:
            run.log({**row, "total/epochs": journal.epoch, "total/steps": run.budget.done})
