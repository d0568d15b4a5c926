"""The one loop of the off-policy algorithms: step every env, store, and train when a round is due."""

from typing import Any, Optional

import numpy as np

from baselines_tf2.core import logs
from baselines_tf2.core.recording import Recorder
from baselines_tf2.engine.interrupts import uninterrupted
from baselines_tf2.experience.buffers import EpisodicBuffer
from baselines_tf2.experience.collector import Collector, Step
from baselines_tf2.experience.compiled_rollout.obstacles import has_graph
from baselines_tf2.experience.compiled_rollout.transitions import CompiledSteps
from baselines_tf2.experience.training_run import TrainingRun


def run_loop(model: Any, run: TrainingRun, restart: bool, log_interval: Optional[int]) -> None:
    """Step and train until the budget is spent or the training is stopped."""
    collector = model._take_up(run, restart)
    if model._cadence.pending:
        _settle(model, run)
    budget = run.budget
    while budget.done < budget.total:
        known = len(collector.episode_lengths)
        if not model._take_step(run):
            break
        had_round, n_ended = _settle(model, run), len(collector.episode_lengths) - known
        if collector is not model._collector:  # a callback has called set_env
            collector = model._take_up(run, False)
        elif n_ended or had_round:
            model._report(run, log_interval, n_ended, had_round)
    collector.put_down()


def take_up(model: Any, run: TrainingRun, restart: bool) -> Collector:
    """The collector, ready to step."""
    if model._collector is None:
        env, policy = model._vec_env, model._policy_object
        model._collector = Collector(env, model.episodes, policy.ob_dtype, model.caster, policy.packing)
        model._compiled_steps = CompiledSteps(model, model._collector) if has_graph(env) else None
    collector, model._outputs = model._collector, {}
    if collector.take_up(restart):
        model._recorder = Recorder(model)
        if model._compiled_steps is not None:
            model._compiled_steps.forget()
        model.explorer.start_episodes(range(model.n_envs))
        if isinstance(model.replay_buffer, EpisodicBuffer):
            model.replay_buffer.abandon()
    run.locals.set(episode_rewards=collector.episode_rewards, episode_successes=collector.successes)
    if run.callback is not None:
        run.callback.on_rollout_start()
    return collector


def take_step(model: Any, run: TrainingRun) -> bool:
    """Step every env and store the transitions. False if the callback or Ctrl-C stops the training."""
    collector, n_envs, compiled = model._collector, model.n_envs, model._compiled_steps
    taken = compiled and compiled.step(run, getattr(model, model._ROUND[0]), model._cadence.steps)
    if taken is None:
        actions, env_actions = model.explorer.explore(collector.observations)
        step = collector.step(env_actions, run.writer, model.num_timesteps + n_envs)
    else:
        actions, env_actions, step = taken
    _record(model, step, actions, run)
    go_on = True
    if run.callback is not None:
        parts = (*step.seen, actions, env_actions, step.dones, step.infos)
        obs, reward, new_obs, action, env_action, done, info = [x[0] for x in parts] if n_envs == 1 else parts
        packing = model._policy_object.packing
        if packing is not None:
            obs, new_obs = packing.unpack(obs)[0], packing.unpack(new_obs)[0]
        run.locals.set(obs=obs, new_obs=new_obs, action=action, done=done, info=info)
        run.locals.set(**model._step_locals(run, env_action, reward))
        run.callback.update_locals(run.locals)
        go_on = run.callback.on_step() is not False
    collector.count(step)
    if step.ended:
        model.explorer.start_episodes(step.ended)
    return go_on and not run.interrupts.pending


@uninterrupted
def _record(model: Any, step: Step, actions: np.ndarray, run: TrainingRun) -> None:
    """Store a step and count it: both, or neither."""
    n_envs = len(actions)
    model._remember(step, actions)
    model.num_timesteps += n_envs
    model._cadence.count_step(n_envs)
    run.advance(n_envs)


def _settle(model: Any, run: TrainingRun) -> bool:
    """Do what the latest step calls for, and return whether that was a round."""
    cadence, (length_name, updates_name) = model._cadence, model._ROUND
    due = cadence.steps >= getattr(model, length_name)
    trains = due and model._may_train()
    announced = run.callback is not None and (trains or (due and model._ANNOUNCES_IDLE_ROUNDS))
    if announced:
        run.callback.on_rollout_end()
    count = cadence.updates_due(updates_name, getattr(model, updates_name)) if trains else 0
    cadence.pending = False
    if due:
        cadence.steps = cadence.timesteps = 0
    if count:
        _train_round(model, count, run)
    model._after_updates()
    if announced:
        run.callback.on_rollout_start()
    return due


def _train_round(model: Any, count: int, run: TrainingRun) -> None:
    cadence = model._cadence
    if cadence.index is None:
        cadence.index = model.num_timesteps - 1
    model._follow_layers()
    largest = model._updates_per_call() if count > 1 else 1
    for done in range(0, count, largest):
        size = min(largest, count - done)
        model._outputs = model.train_on(size, run)
        model.n_updates += size
        cadence.index += size
    if run.writer is not None:
        logs.summarize(model, run.writer, model._outputs, {})
