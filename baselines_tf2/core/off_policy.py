"""The base of the off-policy algorithms: one loop that steps, stores, and trains in rounds."""

import copy
import math
import typing
import warnings
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Optional, Protocol, Self

import numpy as np

from baselines_tf2 import _sb3
from baselines_tf2._overrides import hook, replaced
from baselines_tf2.core import logs, rounds
from baselines_tf2.core.base import BaseRLModel
from baselines_tf2.core.descent import WEIGHTS
from baselines_tf2.core.exploration import BoxExplorer, Explorer
from baselines_tf2.core.gradient_steps import Cadence
from baselines_tf2.core.hyperparameters import Constant, OptionalWhole, Schedule, scheduled
from baselines_tf2.core.recording import STORING_METHODS
from baselines_tf2.core.saving import StoredModel
from baselines_tf2.core.settings import declared
from baselines_tf2.core.updates import checked_terms
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Arrays, Tensors, repeat_recording
from baselines_tf2.engine.state import TrainingState
from baselines_tf2.experience import frames, n_step, replay
from baselines_tf2.experience.buffers import EpisodicBuffer, ReplayBuffer
from baselines_tf2.experience.collector import Collector, Step
from baselines_tf2.experience.training_run import Budget, TrainingRun
from baselines_tf2.networks.box_policy import BoxPolicy
from baselines_tf2.networks.parts import Part, blend
from baselines_tf2.networks.policy import Policy

#: The group of the training state that holds the target network.
TARGET = "target"
# A round whose observations would take more memory than this is split into several calls.
_BYTES_PER_CALL = 2**28


class GoalOwner(Protocol):
    """A model around an off-policy one, which flattens its observations and wraps its replay buffer."""

    ALGORITHM: str
    replay_wrapper: Optional[Callable[[Any], Any]]

    def flatten(self, observation: Mapping[str, Any]) -> np.ndarray:
        """A goal env's observations as the inner model takes them."""
        ...

    def flat_normalization(self, state: Optional[Mapping[str, Any]]) -> Optional[Mapping[str, Any]]:
        """A VecNormalize's state for the goal env, as one for the flat observations."""
        ...

    def own_settings(self) -> dict[str, Any]:
        """What a file holds beside the inner model's settings."""
        ...


class OffPolicyRLModel(BaseRLModel):
    """Takes a number of steps of every env, then a round of updates on the replay buffer, and repeats.

    An algorithm has the attributes ``buffer_size``, ``batch_size``, ``train_freq``, ``gradient_steps``,
    ``learning_rate``, ``gamma`` and ``tau``, and defines :meth:`losses`. It may have ``learning_starts`` and
    ``n_step_returns``.
    """

    INPUTS = ("gamma", "tau")
    SUMMARIES = {"learning_rate": "loss/learning_rate"}
    _GRAPH_HOOKS = (*BaseRLModel._GRAPH_HOOKS, "losses", "update_step")
    #: The hyperparameters that give the vector steps before a round, and its updates.
    _ROUND: ClassVar[tuple[str, str]] = ("train_freq", "gradient_steps")
    #: Whether callbacks hear of a round in which it is too early to train.
    _ANNOUNCES_IDLE_ROUNDS: ClassVar[bool] = True
    #: How the names start of the parameters that only some hyperparameters bring, and that ``load`` may add or drop.
    _OPTIONAL_PARAMETERS: ClassVar[tuple[str, ...]] = ()

    buffer_size: int
    batch_size: int
    learning_rate: Schedule
    bootstrap_truncated = False
    n_step_returns = 1
    _recorder: Any = None
    _compiled_steps: Any = None

    def __init__(
        self,
        policy: Any,
        env: Optional[Any],
        replay_buffer: Optional[Any] = None,
        _init_setup_model: bool = False,
        verbose: int = 0,
        *,
        requires_vec_env: bool = False,
        policy_base: Optional[type] = None,
        policy_kwargs: Optional[Mapping[str, Any]] = None,
        seed: OptionalWhole = None,
        n_cpu_tf_sess: Optional[int] = None,
    ) -> None:
        self._collector: Any = None
        #: The updates made in all ``learn`` calls.
        self.n_updates = 0
        self.replay_buffer = replay_buffer
        self.goal_owner: Optional[GoalOwner] = None
        #: Chooses the actions; see :meth:`make_explorer`.
        self.explorer: Any = None
        self._cadence, self._buffers = Cadence(), replay.BufferKeeper()
        #: What the latest round of this call reported.
        self._outputs: Mapping[str, Any] = {}
        options = {"policy_kwargs": policy_kwargs, "seed": seed, "n_cpu_tf_sess": n_cpu_tf_sess}
        policy_base = policy_base or Policy
        super().__init__(policy, env, verbose, requires_vec_env=requires_vec_env, policy_base=policy_base, **options)
        if _init_setup_model:
            self.setup_model()

    # What an algorithm supplies

    def losses(self, weights: Tensors, target: Tensors, batch: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        """The scalar to minimize for each part that an optimizer trains, and named terms to log. It is traced.

        :param weights: by name, for the network's methods.
        :param target: the same, with the target network's in place of those that have one. A network runs in
            inference mode on these, and on ``dict(weights)``.
        :param batch: one update's rows of :meth:`draw_batches`.
        :param inputs: the numbers of :meth:`update_inputs`, as tensors.
        """
        raise NotImplementedError(f"{self._name} must define losses(weights, target, batch, inputs).")

    def draw_batches(self, count: int, **options: Any) -> Arrays:
        """``[count, batch_size, ...]`` observations, actions, rewards, next_observations and dones.

        With ``n_step_returns`` a row spans several steps, and ``discounts`` has ``gamma`` to the power of their number.
        A subclass adds its noise, from ``np_random``, with a row for each of the ``count`` updates.

        :param options: for the buffer's ``sample``.
        """
        normalizer = None if self._collector is None else self._collector.normalizer
        if self._option("n_step_returns") == 1:
            batches = self._buffers.draw(self.replay_buffer, count, self.batch_size, normalizer, options)
        else:
            sizes = count, self.batch_size, self.n_step_returns
            batches = replay.draw_n_step_batches(self.replay_buffer, *sizes, self.gamma, env=normalizer, **options)
        dtype, observations, following = self._policy_object.ob_dtype, "observations", "next_observations"
        if not batches[observations].dtype == batches[following].dtype == dtype:
            batches |= {name: batches[name].astype(dtype, copy=False) for name in (observations, following)}
        for name in ("rewards", "dones"):
            rows = batches[name].astype(np.float32, copy=False)
            batches[name] = rows if rows.ndim == 2 else rows.reshape(count, -1)
        batches["actions"] = self.explorer.as_batches(batches["actions"])
        return batches

    def update_inputs(self, run: TrainingRun) -> dict[str, Any]:
        """The numbers that serve all updates of the next round."""
        inputs: dict[str, Any] = self._numbers(*self.INPUTS)
        rate = self.learning_rate
        inputs["learning_rate"] = (
            float(rate) if type(rate) is Constant else scheduled(rate, self.progress_remaining(run))
        )
        return inputs

    def update_step(self, state: Tensors, batch: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        """One update: a step of each optimizer, and then the target moves by ``tau``, if the batch or inputs have it.

        :return: the changed part of the flat state, and the terms.
        """
        weights, losses, terms = self.losses_at(state, batch, inputs)
        changed, tau = self.descent.step(state, weights, losses, inputs), batch.get("tau", inputs.get("tau"))
        return changed if tau is None else changed | self.moved_target(state | changed, tau), terms

    def compute_update(self, state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        """A round: :meth:`update_step` for each of ``inputs["batches"]``. Scalar terms are averaged."""
        batches = inputs["batches"]

        def step(index: tf.Tensor, state: Tensors) -> tuple[Tensors, Tensors]:
            batch = tf.nest.map_structure(lambda rows: rows[index], batches)
            packing = self._policy_object.packing
            batch = batch if packing is None else packing.split_transitions(batch)
            results = self.update_step(state, batch, self.descent.at_step(inputs, index))
            if "discounts" in batch and not batch["discounts"].consumers():
                raise ValueError(
                    f"n_step_returns needs {self._name}.losses to discount each row by batch['discounts'] in place of "
                    "gamma, as bellman_targets and discounts of baselines_tf2.experience.replay do."
                )
            return results

        return repeat_recording(batches["rewards"].shape[0], step, state)

    def train_on(self, count: int, run: TrainingRun) -> Mapping[str, Any]:
        """Make ``count`` updates, and return the values to log."""
        inputs = {"batches": self.draw_batches(count), **self.update_inputs(run)}
        outputs = self.run_update(inputs)
        return outputs if run.writer is None else {x: inputs[x] for x in self.SUMMARIES if x in inputs} | outputs

    def make_explorer(self) -> Explorer:
        """The part that chooses actions. The default serves a ``BoxPolicy``."""
        if not isinstance(self._policy_object, BoxPolicy):
            raise NotImplementedError(f"{self._name}'s policy is no BoxPolicy, so it must define make_explorer.")
        return BoxExplorer(self)

    def make_target(self) -> Part:
        """The target network: by default a copy of all of the policy's weights."""
        weights = self._policy_object.network.weights
        return Part(weights, list(weights.shapes), "target/")

    def log_row(self, run: TrainingRun) -> dict[str, Any]:
        """The logger's values, at every ``log_interval`` episodes."""
        collector = self._collector
        means = {"ep_rewmean": "r", "eplenmean": "l"} if self.ep_info_buf else {}
        row = {
            "episodes": collector.n_episodes,
            "mean 100 episode reward": round(float(collector.mean_return()), 1),
            "n_updates": self.n_updates,
            "current_lr": self._current_rate(run),
            "fps": run.fps,
            "time_elapsed": int(run.elapsed),
            "total timesteps": self.num_timesteps,
        }
        row |= {name: self.episodes.mean(key) for name, key in means.items()}
        return {**row, **collector.success_rate(), **logs.logged_terms(self, self._outputs)}

    # What an algorithm works with

    def losses_at(self, state: Tensors, batch: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors, Tensors]:
        """The named weights of a flat state, and the losses and terms of :meth:`losses` for them."""
        with self.descent.at(state, inputs) as weights:
            target = weights | self._target.as_source(self._target.split(state[TARGET]))
            return weights, *checked_terms("losses", hook(self, "losses")(weights, target, batch, inputs), Mapping)

    def moved_target(self, state: Tensors, tau: tf.Tensor) -> Tensors:
        """The target network, moved by the fraction ``tau`` towards the state's weights, as a change of the state."""
        return {TARGET: blend(state[TARGET], state[WEIGHTS][self._target.span], tau)}

    def every(self, interval: int, count: int) -> np.ndarray:
        """For each of the next ``count`` updates, 1 if its number is a multiple of ``interval``, and else 0."""
        first = self._cadence.index or 0
        return np.array([float(index % interval == 0) for index in range(first, first + count)], np.float32)

    def progress_remaining(self, run: TrainingRun) -> float:
        """For schedules: from 1 at the first step of a ``learn`` call towards 0."""
        return 1.0 - max(run.budget.done - self.n_envs, 0) / max(run.budget.total, 1)

    def _current_rate(self, run: TrainingRun) -> float:
        """For logs and callbacks. An algorithm with rates of other names shows 0."""
        return scheduled(getattr(self, "learning_rate", 0.0), self.progress_remaining(run))

    # Building

    def build_state(self) -> TrainingState:
        """Adds the group ``"target"``, and makes ``explorer``."""
        state = super().build_state()
        state.weights[TARGET], self.explorer = self.make_target(), self.make_explorer()
        return state

    def setup_model(self) -> None:
        super().setup_model()
        self.n_updates, self._cadence = 0, Cadence()
        if self.replay_buffer is None or not self._loading:  # a copy has brought its own
            self.replay_buffer = self._buffers.new(self._buffer_recipe())

    @property
    def policy_tf(self) -> Any:
        """The policy object."""
        return self.policy_object

    def _sync_targets(self) -> None:
        """Copy the online weights to the target network."""
        self._target.follow()

    @property
    def _target(self) -> Any:
        """The target network's weights, a ``Part`` of the online ones."""
        return typing.cast(Any, self.training_state.weights[TARGET])

    # Acting

    @_sb3.refusing("episode_start")
    def predict(
        self,
        observation: Any,
        state: Optional[Any] = None,
        mask: Optional[Any] = None,
        deterministic: bool = False,
        action_masks: Optional[Any] = None,
    ) -> tuple[np.ndarray, None]:
        """Choose an action for one observation, or one for each of a batch of any size.

        :param deterministic: if False, sample the policy, or add the exploration noise if it has no distribution.
        :param action_masks: for a model with ``mask_actions``: which actions are allowed, for each observation or all.
        :return: the action in the env's units, and None for a state.
        """
        batch, batched = self._as_batch(observation, action_masks)
        actions = self.explorer.predict(batch, deterministic)
        return actions if batched else actions[0], None

    def action_probability(
        self,
        observation: Any,
        state: Optional[Any] = None,
        mask: Optional[Any] = None,
        actions: Optional[Any] = None,
        logp: bool = False,
    ) -> Any:
        """For an algorithm that has none to show: warn and return None, or raise if ``actions`` are given."""
        message = f"{self._name} has no action probabilities. Use predict."
        if actions is not None:
            raise ValueError(message)
        warnings.warn(f"{message} action_probability returns None.", stacklevel=2)

    def _as_batch(self, observation: Any, action_masks: Optional[Any] = None) -> tuple[np.ndarray, bool]:
        if self.goal_owner is not None and isinstance(observation, Mapping):
            observation = self.goal_owner.flatten(observation)
        return super()._as_batch(observation, action_masks)

    # The replay buffer

    def replay_buffer_add(self, obs_t: Any, action: Any, reward: Any, obs_tp1: Any, done: Any, info: Any) -> None:
        """Store one transition, as training does. Continuous actions are stored within -1 and 1."""
        extra = {"info": info} if self._buffer_takes_infos() else {}
        self.replay_buffer.add(obs_t, action, reward, obs_tp1, float(done), **extra)

    def _buffer_takes_infos(self) -> bool:
        return isinstance(self.replay_buffer, EpisodicBuffer)

    def _buffer_recipe(self) -> tuple[Any, ...]:
        """The class of buffer that the hyperparameters ask for, and its arguments."""
        return ReplayBuffer, self.buffer_size

    def _prepare(self, budget: Budget, arguments: Mapping[str, Any]) -> None:
        if arguments["reset_num_timesteps"]:
            self._cadence = Cadence(remainder=self._cadence.remainder)
        wrapper = arguments["replay_wrapper"] or (self.goal_owner and self.goal_owner.replay_wrapper)
        self.replay_buffer = self._buffers.prepared(self.replay_buffer, self._buffer_recipe(), wrapper, self.np_random)
        if self._option("n_step_returns") > 1:
            n_step.check_buffer(self.replay_buffer)

    # The loop

    def set_env(self, env: Any) -> None:
        """Train on another env from now on, with any number of members. The replay buffer stays, like the weights."""
        super().set_env(env)
        self._collector = None

    def learn(
        self,
        total_timesteps: int,
        callback: Optional[Any] = None,
        log_interval: Optional[int] = 100,
        tb_log_name: str = "run",
        reset_num_timesteps: bool = True,
        replay_wrapper: Optional[Callable[[Any], Any]] = None,
        progress_bar: bool = False,
        seed: Optional[int] = None,
    ) -> Self:
        """Train. The replay buffer lasts from call to call.

        :param total_timesteps: over all envs, rounded up to a step of each.
        :param callback: a ``BaseCallback``, a function of ``(locals, globals)``, or a list of them.
        :param log_interval: episodes (for DDPG, rounds) between two rows of the logger.
        :param tb_log_name: the run's name under ``tensorboard_log``.
        :param reset_num_timesteps: whether ``num_timesteps``, and with it the warm-up, restarts and the env is reset.
        :param replay_wrapper: given the replay buffer, returns what to use in its place.
        :param seed: for ``set_random_seed``; where scripts from before Stable Baselines 2.9 give it.
        """
        self.set_random_seed(seed)
        arguments = {"log_interval": log_interval, "tb_log_name": tb_log_name, "replay_wrapper": replay_wrapper}
        with self._training(
            total_timesteps, callback, progress_bar, reset_num_timesteps=reset_num_timesteps, **arguments
        ) as run:
            rounds.run_loop(self, run, reset_num_timesteps, log_interval)
        return self

    def _planned_timesteps(self, total_timesteps: int) -> int:
        return total_timesteps + -total_timesteps % self.n_envs

    def _take_up(self, run: TrainingRun, restart: bool) -> Collector:
        return rounds.take_up(self, run, restart)

    def _take_step(self, run: TrainingRun) -> bool:
        return rounds.take_step(self, run)

    def _obstacle(self) -> Optional[str]:
        """What of the model needs each step of a batched env in Python, if anything does."""
        if replaced(self, *STORING_METHODS):  # it may look at the env
            return f"the way in which {self._name} stores transitions"
        explorer = self.explorer
        return (
            explorer.obstacle() if hasattr(explorer, "explore_in_graph") else f"the explorer {type(explorer).__name__}"
        )

    def _remember(self, step: Step, actions: np.ndarray) -> None:
        self._recorder.record(step, actions)

    def _store_transition(self, obs: Any, action: Any, reward: Any, next_obs: Any, done: Any, info: Any) -> None:
        self.replay_buffer_add(obs, action, reward, next_obs, done, info)

    def _store_transitions(self, *columns: np.ndarray) -> None:
        """What :meth:`_store_transition` does, for a row of each env."""
        self.replay_buffer._add_batch(columns)

    def _updates_per_call(self) -> int:
        row = 2 * math.prod(self._policy_object.ob_shape) * self._policy_object.ob_dtype.itemsize
        return max(_BYTES_PER_CALL // (row * self.batch_size), 1)

    def _warm_up(self) -> float:
        return getattr(self, "learning_starts", 0)

    def _may_train(self) -> bool:
        return self.num_timesteps >= self._warm_up() and self.replay_buffer.can_sample(self.batch_size)

    def _after_updates(self) -> None:
        """Follows every step, and its round if it has one."""

    def _step_locals(self, run: TrainingRun, env_action: Any, reward: Any) -> dict[str, Any]:
        """The callback's ``locals`` that differ between algorithms."""
        return {
            "unscaled_action": env_action,
            "reward": reward,
            "step": run.budget.done - self.n_envs,
            "n_updates": self.n_updates,
            "current_lr": self._current_rate(run),
            "infos_values": [float(self._outputs[name]) for name in self.LOGGED if name in self._outputs],
        }

    def _report(self, run: TrainingRun, log_interval: Optional[int], n_ended: int, had_round: bool) -> None:
        """Follows a step that ended episodes or a round: write the logger's row if it is due."""
        if self.verbose >= 1 and log_interval and self._collector.n_episodes % log_interval < n_ended:
            run.log(self.log_row(run))

    # Files and copies

    def _description(self) -> tuple[str, dict[str, Any]]:
        algorithm, data = super()._description()
        owner = self.goal_owner
        return (algorithm, data) if owner is None else (owner.ALGORITHM, data | owner.own_settings())

    @classmethod
    def _from_stored(cls, stored: StoredModel, env: Optional[Any], overrides: Mapping[str, Any]) -> Self:
        if "model_class" in stored.file.data and "model_class" not in declared(cls):  # the file of a goal owner
            stored, inner = copy.copy(stored), stored.get("model_class")
            stored.algorithm = inner.ALGORITHM or inner.__name__
        return super()._from_stored(stored, env, overrides)

    def _stored_parameters(self, stored: StoredModel) -> Mapping[str, np.ndarray]:
        arrays, optional = dict(super()._stored_parameters(stored)), self._OPTIONAL_PARAMETERS
        target = self._target
        if stored.is_legacy and not arrays.keys() & target.shapes.keys():  # the first releases saved no targets
            pairs = zip(target.shapes, target.source_names, strict=True)
            arrays |= {name: arrays[source] for name, source in pairs if source in arrays}
        own = self.get_parameters()
        kept = {name: x for name, x in arrays.items() if name in own or not name.startswith(optional)}
        return {name: x for name, x in own.items() if name.startswith(optional)} | kept

    def get_training_state(self, include_replay: bool) -> dict[str, Any]:
        state = super().get_training_state(include_replay)
        state |= {"n_updates": self.n_updates, "cadence": self._cadence.get_state()}
        n_steps = self._option("n_step_returns")
        state |= {"n_step_returns": n_steps} if n_steps > 1 else {}  # for the file's version
        return state | {"replay": self._buffers.contents(self.replay_buffer)} if include_replay else state

    def set_training_state(self, state: Mapping[str, Any]) -> None:
        super().set_training_state(state)
        if state:
            self.n_updates, self._cadence = state["n_updates"], Cadence.from_state(state["cadence"])
        if "replay" in state:
            self.replay_buffer.set_state({**frames.unpacked(state["replay"]), "disposable": True})

    def _detached(self) -> dict[str, Any]:
        buffer = self._buffers.wrapping.inner(self.replay_buffer)
        return (
            super()._detached()
            | dict.fromkeys(("_collector", "_recorder", "_compiled_steps", "explorer"))
            | {"replay_buffer": buffer}
        )
