"""The base of the on-policy algorithms: one ``set_env`` and one ``learn``."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Optional, Self

import numpy as np

from baselines_tf2 import _sb3
from baselines_tf2._overrides import hook
from baselines_tf2.core import acting, epochs, logs
from baselines_tf2.core.base import BaseRLModel
from baselines_tf2.core.epochs import Batch
from baselines_tf2.core.hyperparameters import OptionalWhole, Schedule, scheduled
from baselines_tf2.core.schedules import SCHEDULES
from baselines_tf2.core.updates import checked_terms
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Tensors
from baselines_tf2.engine.state import TrainingState
from baselines_tf2.experience.rollout import Rollout, RolloutGraph
from baselines_tf2.experience.rollout_view import RolloutView
from baselines_tf2.experience.runner import Runner
from baselines_tf2.experience.training_run import TrainingRun
from baselines_tf2.networks.actions import action_converter
from baselines_tf2.networks.actor_critic import Outputs
from baselines_tf2.networks.actor_critic_policy import ActorCritic


class ActorCriticRLModel(BaseRLModel):
    """Collects a batch with the Runner, hands it to the algorithm's update, and repeats.

    ``n_batch`` is ``n_envs`` times the steps that each env takes in a rollout. An algorithm has the attributes
    ``n_steps``, ``gamma`` and ``learning_rate``, and defines :meth:`loss`.
    """

    #: Whether a budget between two multiples of ``n_batch`` is rounded up and not down.
    _ROUNDS_UP: ClassVar[bool] = False
    _GRAPH_HOOKS = (*BaseRLModel._GRAPH_HOOKS, "loss")
    INPUTS = ("gamma",)
    LOGGED = ("loss", "explained_variance")
    SUMMARIES = {
        "loss": "loss/loss",
        "returns": "input_info/discounted_rewards",
        "advantages": "input_info/advantage",
        "learning_rate": "input_info/learning_rate",
    }

    n_steps: int
    learning_rate: Schedule
    bootstrap_truncated = False

    def __init__(
        self,
        policy: Any,
        env: Optional[Any],
        _init_setup_model: bool,
        verbose: int = 0,
        policy_base: type = ActorCritic,
        requires_vec_env: bool = False,
        policy_kwargs: Optional[Mapping[str, Any]] = None,
        seed: OptionalWhole = None,
        n_cpu_tf_sess: Optional[int] = None,
    ) -> None:
        self.n_batch = 0
        self._runner: Optional[Runner] = None
        self._warned_of_budget = False
        options = {"policy_kwargs": policy_kwargs, "seed": seed, "n_cpu_tf_sess": n_cpu_tf_sess}
        super().__init__(policy, env, verbose, requires_vec_env=requires_vec_env, policy_base=policy_base, **options)
        if _init_setup_model:
            self.setup_model()

    # What an algorithm supplies

    def loss(self, outputs: Outputs, batch: Batch, inputs: Tensors) -> tuple[tf.Tensor, Tensors]:
        """The scalar to minimize on some steps of a rollout, and named terms to log. It is traced, not run each time.

        :param outputs: of the network being trained: ``distribution``, ``values`` and ``features``.
        :param inputs: the numbers of :meth:`update_inputs`, as tensors.
        """
        raise NotImplementedError(f"{self._name} must define loss(outputs, batch, inputs).")

    def update_inputs(self, rollout: Rollout, run: TrainingRun) -> dict[str, Any]:
        """The numbers and arrays that the next update gets besides the rollout. Draw noise here, from ``np_random``.

        With ``lam``, advantages are GAE's. With an ``order`` from ``minibatch_order``, the update takes a step on each
        minibatch, and without, one on the whole rollout.
        """
        rate = scheduled(self.learning_rate, self.progress_remaining(run))
        return {**self._numbers(*self.INPUTS), "learning_rate": rate}

    def compute_update(self, state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        """Descend :meth:`loss`. ``inputs`` holds the arrays of the rollout too."""
        descend = epochs.step_in_epochs if "order" in inputs else epochs.step_on_all
        changed, batch, terms = descend(self._graph_of(inputs), self.descent, self._checked_loss, state, inputs)
        return changed, epochs.averaged_over(self.descent, terms) | batch.describe()

    def train_on(self, rollout: Rollout, run: TrainingRun) -> Mapping[str, Any]:
        """Learn from one rollout, and return the values to log. ``run.budget.done`` does not count it yet."""
        inputs = self.update_inputs(rollout, run)
        outputs = self.run_update(inputs | rollout.inputs())
        return outputs if run.writer is None else {x: inputs[x] for x in self.SUMMARIES if x in inputs} | outputs

    def log_row(self, outputs: Mapping[str, Any], update: int, run: TrainingRun) -> dict[str, Any]:
        """The logger's values for the ``update``-th batch of this run, counted from 1."""
        progress = {"nupdates": update, "total_timesteps": self.num_timesteps, "fps": run.fps}
        return logs.logged_terms(self, outputs) | self._episode_means() | progress

    def progress_remaining(self, run: TrainingRun) -> float:
        """For schedules: from 1 at the first update of a ``learn`` call towards 0."""
        return 1.0 - run.budget.done / self._planned_timesteps(run.budget.total)

    def _checked_loss(self, outputs: Outputs, batch: Any, inputs: Tensors) -> tuple[tf.Tensor, Tensors]:
        return checked_terms("loss", hook(self, "loss")(outputs, batch, inputs), tf.Tensor)

    def _graph_of(self, inputs: Tensors) -> RolloutGraph:
        return RolloutGraph(self._policy_object.network, inputs)

    def _logs_at(self, update: int, log_interval: int) -> bool:
        return update == 1 or update % log_interval == 0

    def _batch_problem(self) -> Optional[str]:
        """Why the algorithm cannot train on batches of the current size, if it cannot."""
        return None

    def _steps_per_env(self) -> int:
        return self.n_steps

    def _make_runner(self) -> Runner:
        return Runner(env=self._vec_env, model=self, n_steps=self._steps_per_env())

    def step_aliases(self, view: RolloutView) -> dict[str, Callable[[], Any]]:
        """Providers of the names under which this algorithm's old callbacks know the Runner's values."""
        return {}

    # Building

    def build_state(self) -> TrainingState:
        state = super().build_state()
        self._to_env, self._runner = action_converter(self.action_space), None
        self._resize()
        return state

    def _detached(self) -> dict[str, Any]:
        return {**super()._detached(), "_runner": None}

    def _uses_xla(self) -> bool:
        return self._group.size == 1 and self._policy_object.actor.act.suits_xla

    def _is_recurrent(self) -> bool:
        return getattr(self.policy, "func", self.policy).recurrent

    # The environment

    def set_env(self, env: Any) -> None:
        """Train on another env from now on, with any number of members. Weights and optimizer state stay.

        ``n_envs`` and ``n_batch`` follow at once. The running episodes and ``ep_info_buf`` are dropped.
        """
        super().set_env(env)
        self._runner = None
        self._resize()
        problem = None if env is None else self._batch_problem()
        if problem is not None:
            warnings.warn(f"The model can act in this env, but not train on it. {problem}", stacklevel=2)

    def _resize(self) -> None:
        self.n_batch = self.n_envs * self._steps_per_env()
        if self._policy_object is not None:
            self._policy_object.n_env = self.n_envs
        if isinstance(self._runner, Runner):
            self._runner.n_steps = self._steps_per_env()

    @property
    def runner(self) -> Runner:
        """The collector, which lasts until ``set_env``."""
        if self._runner is None:
            self._runner = self._make_runner()
        return self._runner

    @property
    def acting_source(self) -> Any:
        """The object whose ``step``, ``value`` and ``proba_step`` training asks, if a script has assigned to them."""
        return self

    @property
    def timesteps_per_step(self) -> int:
        """What one step of every env, in every process, adds to ``num_timesteps``."""
        return self.n_envs * self._group.size

    # Training

    def learn(
        self,
        total_timesteps: int,
        callback: Optional[Any] = None,
        log_interval: Optional[int] = 100,
        tb_log_name: str = "run",
        reset_num_timesteps: bool = True,
        progress_bar: bool = False,
        seed: Optional[int] = None,
    ) -> Self:
        """Train on whole batches, going on with the episodes that the last call left running.

        :param total_timesteps: over all envs. Schedules run from start to end within each call.
        :param callback: a ``BaseCallback``, a function of ``(locals, globals)``, or a list of them.
        :param log_interval: batches between two rows of the logger.
        :param tb_log_name: the run's name under ``tensorboard_log``.
        :param reset_num_timesteps: whether ``num_timesteps`` restarts at 0. Nothing else restarts.
        :param seed: for ``set_random_seed``; where scripts from before Stable Baselines 2.9 give it.
        """
        self.set_random_seed(seed)
        arguments = {"log_interval": log_interval, "tb_log_name": tb_log_name}
        with self._training(
            total_timesteps, callback, progress_bar, reset_num_timesteps=reset_num_timesteps, **arguments
        ) as run:
            self._warn_of_small_budget(run.budget.total)
            runner = self._take_up()
            while run.budget.done < self._planned_timesteps(run.budget.total):
                update = run.budget.done // self._joint_batch + 1
                run.locals.set(update=update)
                rollout = self._collect(runner, run)
                if rollout is None:
                    break
                if runner is not self._runner:  # a callback has called set_env
                    self._check_ready()
                    runner = self._take_up()
                    if rollout.rewards.shape[1] != self.n_envs:
                        run.advance(rollout.rewards.size * self._group.size)
                        continue
                self._follow_layers()
                outputs = self._outputs = self.train_on(rollout, run)
                run.advance(rollout.rewards.size * self._group.size)
                if run.writer is not None:
                    batch = {name: getattr(rollout, name) for name in ("observations", "actions", "rewards")}
                    logs.summarize(self, run.writer, outputs, batch)
                if self.verbose >= 1 and log_interval and self._logs_at(update, log_interval):
                    run.log(self.log_row(outputs, update, run))
                self._resize()
            if isinstance(runner, Runner):
                runner.stepper.put_down()
        return self

    def _take_up(self) -> Any:
        """The runner, ready to step. It may be a user's, of any class."""
        runner = self.runner
        if isinstance(runner, Runner):
            runner.take_up()
        return runner

    def _first_locals(self, planned: int) -> dict[str, Any]:
        return {"n_updates": planned // self._joint_batch}

    def _check_ready(self) -> None:
        super()._check_ready()
        self._resize()
        problem = self._batch_problem()
        if problem is not None:
            raise ValueError(problem)

    @property
    def _joint_batch(self) -> int:
        return self.n_batch * self._group.size

    def _planned_timesteps(self, total_timesteps: int) -> int:
        batches, rest = divmod(total_timesteps, self._joint_batch)
        return (batches + bool(rest and (self._ROUNDS_UP or not batches))) * self._joint_batch

    def _decay(self, curve: str, timesteps: int, run: TrainingRun) -> float:
        """A named curve's factor after this many timesteps of the run. A budget below one batch leaves it at 1."""
        return (
            max(SCHEDULES[curve](timesteps / run.budget.total), 0.0) if run.budget.total >= self._joint_batch else 1.0
        )

    def _warn_of_small_budget(self, total_timesteps: int) -> None:
        if 0 < total_timesteps < self._joint_batch and not self._warned_of_budget:
            self._warned_of_budget = True
            warnings.warn(
                f"total_timesteps={total_timesteps} is less than one batch, so learn takes {self._joint_batch} steps.",
                stacklevel=3,
            )

    def _collect(self, runner: Any, run: TrainingRun) -> Optional[Rollout]:
        """One rollout between the callback's two hooks, or None if the training is stopped in any process."""
        if run.callback is not None:
            run.callback.on_rollout_start()
        rollout = self._rollout_from(runner, run)
        if run.callback is not None and not run.interrupts.pending:
            run.callback.update_locals(run.locals)
            run.callback.on_rollout_end()
        if self._group.size == 1:
            return rollout
        reports = self._group.gather((rollout is None, self.episodes.fresh))
        self.episodes.add([x for rank, (_, fresh) in enumerate(reports) if rank != self._group.rank for x in fresh])
        return None if any(stopped for stopped, _ in reports) else rollout

    def _rollout_from(self, runner: Any, run: TrainingRun) -> Optional[Rollout]:
        return runner.collect(run)

    def _episode_means(self) -> dict[str, float]:
        means = {"ep_reward_mean": "r", "ep_len_mean": "l"}
        return {name: self.episodes.mean(key) for name, key in means.items()} if self.ep_info_buf else {}

    # Acting

    @_sb3.refusing("episode_start")
    def predict(
        self,
        observation: Any,
        state: Optional[Any] = None,
        mask: Optional[Any] = None,
        deterministic: bool = False,
        action_masks: Optional[Any] = None,
    ) -> tuple[Any, Optional[np.ndarray]]:
        """Choose an action for one observation, or one for each of a batch of any size.

        :param state: for a recurrent policy, what the last call returned; None at first.
        :param mask: for a recurrent policy, whether each observation starts an episode.
        :param deterministic: take the most likely action, not a sample.
        :param action_masks: for a model with ``mask_actions``: which actions are allowed, for each observation or all.
        :return: the action, within the space's bounds, and the next state, which is None unless recurrent.
        """
        batch, batched = self._as_batch(observation, action_masks)
        actions, state = acting.choose(self, batch, state, mask, deterministic)
        actions = self._to_env(actions)
        return actions if batched else actions[0], state

    def action_probability(
        self,
        observation: Any,
        state: Optional[Any] = None,
        mask: Optional[Any] = None,
        actions: Optional[Any] = None,
        logp: bool = False,
        action_masks: Optional[Any] = None,
    ) -> Any:
        """Describe the action distribution at one observation or at each of a batch.

        :param actions: one for each observation, one for all, or any number for a single observation. Their
            probabilities, or densities, are returned as a column.
        :param logp: with ``actions``, return logarithms.
        :param action_masks: for a model with ``mask_actions``: which actions are allowed, for each observation or all.
        :return: without ``actions``: the probabilities; a list of them for MultiDiscrete; ``[mean, std]`` for a Box.
        """
        batch, batched = self._as_batch(observation, action_masks)
        inputs = self.act_model.actor.inputs(batch, state, mask)
        if actions is None:
            parts = [part if batched else part[0] for part in acting.distribution(self, inputs, mask)]
            return parts if len(parts) > 1 else parts[0]
        log_probs = acting.log_likelihoods(self, inputs, mask, actions)
        column = (log_probs if logp else np.exp(log_probs))[:, None]
        return column if batched or len(column) > 1 else column[0]

    # The old names of the policy and of its methods

    @property
    def act_model(self) -> ActorCritic:
        """The policy object. One serves for acting and for training, under each of the old names."""
        return self.policy_object

    step_model = train_model = policy_pi = act_model

    @property
    def initial_state(self) -> Optional[np.ndarray]:
        """A recurrent policy's state at the start of an episode, with a row for each env."""
        return self.act_model.initial_state

    def step(self, *args: Any, **kwargs: Any) -> Any:
        """See :meth:`ActorCritic.step`."""
        return self.act_model.step(*args, **kwargs)

    def proba_step(self, *args: Any, **kwargs: Any) -> Any:
        """See :meth:`ActorCritic.proba_step`."""
        return self.act_model.proba_step(*args, **kwargs)

    def value(self, *args: Any, **kwargs: Any) -> np.ndarray:
        """See :meth:`ActorCritic.value`."""
        return self.act_model.value(*args, **kwargs)

    # A callback's locals["self"] was the runner in some algorithms. It is now the model, which answers for both.

    model = property(lambda self: self)
    obs = property(lambda self: self.runner.obs)
    dones = property(lambda self: self.runner.dones)
    states = property(lambda self: self.runner.states)
