"""Hands a Runner's state to the compiled loop, and leaves everything as the ordinary loop would have."""

import functools
from collections.abc import Hashable, Sequence
from typing import Any, Optional

import numpy as np

from baselines_tf2.engine.nested import NestedFunction, to_numpy
from baselines_tf2.envs.vec_env.infos import Ends, LazyInfos
from baselines_tf2.experience.compiled_rollout.loop import Carried, RolloutLoop, padded
from baselines_tf2.experience.compiled_rollout.normalization import read_normalization, switches, write_normalization
from baselines_tf2.experience.compiled_rollout.obstacles import (
    Notices,
    has_graph,
    obstacle,
    stepped_callbacks,
    steps_until_due,
)
from baselines_tf2.experience.compiled_rollout.protocol import GraphStep
from baselines_tf2.experience.rollout import Rollout
from baselines_tf2.experience.stepper import require_finite
from baselines_tf2.experience.training_run import TrainingRun
from baselines_tf2.networks.actions import action_converter
from baselines_tf2.networks.actor import Actor
from baselines_tf2.reporting.callback_base import BaseCallback


class CompiledCollector:
    """Collects a Runner's rollouts, each in one call into TensorFlow unless a callback is due within it."""

    def __init__(self, runner: Any) -> None:
        self._runner, self._env, self._wrapper = runner, runner.env.unwrapped, runner.stepper.normalizer
        self._notices = Notices()
        self._key: Optional[Hashable] = None
        self._loop: Any = None

    def applies(self, callback: Optional[BaseCallback]) -> bool:
        """Whether the next rollout can be compiled. If the env would allow it but something else does not, say so."""
        env, policy = self._runner.env, self._runner.model.act_model
        return has_graph(env) and self._notices.allow(obstacle(env, policy, callback))

    def collect(self, run: TrainingRun, noise: np.ndarray, assess: bool) -> Optional[Rollout]:
        """Take a step for each row of the noise. Return None if the callback or Ctrl-C stops the training.

        :param assess: whether the rollout gets values and log-probabilities.
        """
        rollout, done = None, 0
        while True:
            count = steps_until_due(run.callback, len(noise) - done)
            part, last = self._take(run, padded(noise[done:], len(noise)), count, assess)
            rollout, done = _continued(rollout or part, part, done, count), done + count
            if run.callback is not None and not self._inform(run, rollout, noise[:done], count, last):
                return None
            if done == len(noise):
                return rollout
            if run.interrupts.pending:
                return None

    def _take(self, run: TrainingRun, noise: np.ndarray, count: int, assess: bool) -> tuple[Rollout, GraphStep]:
        """A rollout of which only the first ``count`` steps are taken, and the last of those before normalization."""
        runner, model, room = self._runner, self._runner.model, len(noise)
        state, seeds = self._env.hand_over(count)
        weights, loop = model.act_model.network.weights.tensor, self._compiled(room, assess)
        taken, carried, records = loop(weights, self._carried(state), noise, padded(seeds, room), np.int32(count))
        state = carried.pop("env")
        taken, carried, records = to_numpy((taken, carried, records))
        last = carried["last"]
        self._env.take_back(state, last.observations)
        timesteps = model.num_timesteps + model.timesteps_per_step * np.arange(1, taken + 1)
        model.num_timesteps = int(timesteps[-1])
        require_finite("observation", last.observations)
        require_finite("reward", last.rewards)
        returns, lengths = records.pop("returns")[:count], records.pop("lengths")[:count]
        rollout = Rollout(**records, state=runner.states)
        rollout.observations[count], rollout.starts[count] = rollout.observations[-1], rollout.starts[-1]
        self._carry_on(carried, last)
        ended = rollout.starts[1 : count + 1] > 0
        runner.stepper.episodes.add_counted(returns[ended], lengths[ended])
        if run.writer is not None:
            for step in np.flatnonzero(ended.any(axis=1)):
                run.writer.add_scalars({"episode_reward": returns[step, ended[step]].mean()}, int(timesteps[step]))
        return rollout, last

    def _compiled(self, n_steps: int, assess: bool) -> NestedFunction:
        model, wrapper = self._runner.model, self._wrapper
        key = model.act_model, self._env.revision, n_steps, assess, model.bootstrap_truncated, switches(wrapper)
        if key != self._key:
            loop = RolloutLoop(self._env, wrapper, model.act_model, assess, model.bootstrap_truncated)
            jit_compile = self._env.jit_compile and model.act_model.actor.act.suits_xla
            self._key, self._loop = key, NestedFunction(loop, jit_compile)
        return self._loop

    def _carried(self, env_state: Any) -> Carried:
        runner, episodes = self._runner, self._runner.stepper.episodes
        carried = {
            "env": env_state,
            "observations": np.asarray(runner.obs, runner.model.act_model.ob_dtype),
            "dones": np.asarray(runner.dones, bool),
            "returns": episodes.returns,
            "lengths": episodes.lengths.astype(np.int32),
        }
        if runner.states is not None:
            carried["state"] = np.asarray(runner.states, np.float32)
        if self._wrapper is not None:
            carried["normalization"] = read_normalization(self._wrapper)
        return carried

    def _carry_on(self, carried: Carried, last: GraphStep) -> None:
        runner, episodes = self._runner, self._runner.stepper.episodes
        runner.obs, runner.dones, runner.states = last.observations, last.dones, carried.get("state")
        episodes.returns[:], episodes.lengths = carried["returns"], carried["lengths"]
        if self._wrapper is not None:
            write_normalization(self._wrapper, carried["normalization"], last)
            runner.obs = self._wrapper.normalize_obs(last.observations)
            require_finite("observation", runner.obs)

    def _inform(self, run: TrainingRun, rollout: Rollout, noise: np.ndarray, count: int, last: GraphStep) -> bool:
        """Count the steps that the callbacks were spared, and have them see the last. Return whether to go on.

        :param noise: of the rollout's steps so far, of which ``count`` are new.
        """
        model, latest = self._runner.model, len(noise) - 1
        for callback in stepped_callbacks(run.callback):
            callback.n_calls += count - 1
        view = self._runner.show(run.locals, rollout, _ReplayedStates(model.act_model.actor, rollout, noise))
        view.actions, view.rewards = rollout.actions[latest], rollout.rewards[latest]
        view.clipped_actions = action_converter(self._env.action_space)(view.actions)
        view.infos = LazyInfos(len(last.dones), ends=Ends(last.dones, last.truncated, last.final_observations))
        run.callback.update_locals(run.locals)
        return run.callback.on_step()


def _continued(rollout: Rollout, part: Rollout, done: int, count: int) -> Rollout:
    """The rollout, with the first ``count`` steps of another after the ``done`` that it has."""
    for name, rows in part.inputs().items() if done else ():
        if name != "state":
            size = count + len(rows) - len(part.rewards)  # some have a row for what follows the last step
            getattr(rollout, name)[done : done + size] = rows[:size]
    return rollout


class _ReplayedStates(Sequence):
    """The recurrent state before each step of a rollout. They would fill memory, so they are worked out if read."""

    def __init__(self, actor: Actor, rollout: Rollout, noise: np.ndarray) -> None:
        self._actor, self._rollout, self._noise = actor, rollout, noise

    def __len__(self) -> int:
        return len(self._noise)

    def __getitem__(self, step: Any) -> Any:
        return None if self._rollout.state is None else self._states[step]

    @functools.cached_property
    def _states(self) -> list[np.ndarray]:
        rollout, states = self._rollout, [self._rollout.state]
        for observations, starts, noise in zip(rollout.observations, rollout.starts, self._noise[:-1], strict=False):
            states.append(self._actor.act(observations, states[-1], starts, noise)[1])
        return states
