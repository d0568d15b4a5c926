"""Each algorithm's ``_train_step`` as one call of the core's update. Arrays hold one env's steps after another's."""

from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any, Optional

import numpy as np

from baselines_tf2.core import logs
from baselines_tf2.core.hyperparameters import scheduled
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Arrays, Tensors
from baselines_tf2.experience import n_step
from baselines_tf2.experience.rollout import empty_rollout
from baselines_tf2.experience.training_run import Budget, TrainingRun
from baselines_tf2.tf1.old_forms import read_old_form
from baselines_tf2.tf1.steps.batches import rate_after, replay_normalizer, schedule_of, summary_step


def _update(model: Any, inputs: Mapping[str, Any], writer: Optional[Any], update: int) -> Arrays:
    inputs = model._numbers(*model.INPUTS) | inputs
    outputs = model.run_update(inputs)
    if writer is not None:
        writer.add_scalars(_scalars(model, inputs | outputs, outputs), summary_step(model, update))
    return outputs


def _scalars(model: Any, values: Mapping[str, Any], outputs: Arrays) -> dict[str, float]:
    own = {f"loss/{name}": value for name, value in logs.own_terms(model, outputs).items()}
    return {tag: float(values[name]) for name, tag in model.SUMMARIES.items() if name in values} | own


def _picked(outputs: Arrays, names: Sequence[str]) -> tuple[np.float32, ...]:
    return tuple(np.float32(outputs[name]) for name in names)


def _rollout(model: Any, form: Sequence[Any], n_rows: int, n_envs: int, states: Optional[Any]) -> Arrays:
    like = empty_rollout(model.policy_object, n_rows // n_envs, n_envs, states)
    return read_old_form(form, like, states)[0].inputs()


def _unknown_rewards(n_rows: int) -> np.ndarray:
    """The old steps get returns only. A loss that reads the rewards stops at these, and trains on nothing wrong."""
    return np.full(n_rows, np.nan, np.float32)


def ppo2(
    model: Any,
    learning_rate: float,
    cliprange: float,
    obs: np.ndarray,
    returns: np.ndarray,
    masks: np.ndarray,
    actions: np.ndarray,
    values: np.ndarray,
    neglogpacs: np.ndarray,
    update: int,
    writer: Optional[Any],
    states: Optional[np.ndarray] = None,
    cliprange_vf: Optional[float] = None,
) -> tuple[np.float32, ...]:
    """Take one step on a minibatch, and return the values that ``loss_names`` names."""
    n_rows, n_envs = len(obs), 1 if states is None else len(states)
    form = obs, returns, masks, actions, values, neglogpacs, states, (), _unknown_rewards(n_rows)
    if cliprange_vf is None:
        cliprange_vf = cliprange if model.cliprange_vf is None else scheduled(model.cliprange_vf, 1.0)
    inputs = {"learning_rate": learning_rate, "cliprange": cliprange, "cliprange_vf": cliprange_vf}
    inputs["order"] = np.arange(n_rows if states is None else n_envs, dtype=np.int32)[None, None]
    outputs = _update(model, inputs | _rollout(model, form, n_rows, n_envs, states), writer, update)
    return _picked(outputs, ("policy_loss", "value_loss", "policy_entropy", "approxkl", "clipfrac"))


def a2c(
    model: Any,
    obs: np.ndarray,
    states: Optional[np.ndarray],
    rewards: np.ndarray,
    masks: np.ndarray,
    actions: np.ndarray,
    values: np.ndarray,
    update: int,
    writer: Optional[Any] = None,
) -> tuple[np.float32, ...]:
    """Take one step on a rollout, whose ``rewards`` are returns. Return the two losses and the entropy."""
    n_rows, n_envs = len(obs), 1 if states is None else len(states)
    form = obs, states, rewards, masks, actions, values, (), _unknown_rewards(n_rows)
    inputs = {"learning_rate": rate_after(model, n_rows), **_rollout(model, form, n_rows, n_envs, states)}
    if model.ALGORITHM == "ACKTR":
        inputs["value_noise"] = model.np_random.standard_normal(n_rows)
    return _picked(_update(model, inputs, writer, update), ("policy_loss", "value_loss", "policy_entropy"))


def acer(
    model: Any,
    obs: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    dones: np.ndarray,
    mus: np.ndarray,
    states: Optional[np.ndarray],
    masks: np.ndarray,
    steps: int,
    writer: Optional[Any] = None,
) -> tuple[list[str], list[np.float32]]:
    """Take one step on fresh or replayed segments, and return ``names_ops`` and the values of these."""
    n_envs = len(obs) - len(actions)
    starts = np.column_stack([np.reshape(masks, (n_envs, -1))[:, 0], np.reshape(dones, (n_envs, -1))])
    segments = _rollout(model, (None, obs, actions, rewards, mus, dones, starts), len(actions), n_envs, states)
    model._diagnoses = True
    inputs = {"learning_rate": schedule_of(model).value_steps(steps), "fresh": 0, **segments}
    return model.names_ops, list(_picked(_update(model, inputs, writer, steps), model.names_ops))


def _one_batch(model: Any) -> Arrays:
    if model._option("n_step_returns") > 1 and not model.is_learning:
        raise n_step.refusal(f"{type(model).__name__} fills the buffer in a loop of its own")
    collector, model._collector = model._collector, SimpleNamespace(normalizer=replay_normalizer(model))
    try:
        return model.draw_batches(1)
    finally:
        model._collector = collector


def _numbers(model: Any, learning_rate: float) -> dict[str, Any]:
    """The model's schedule is not asked, because the user's loop may give it arguments of its own."""
    schedule, model.learning_rate = model.learning_rate, learning_rate
    try:
        return model.update_inputs(_first_moment(model))
    finally:
        model.learning_rate = schedule


def _first_moment(model: Any) -> TrainingRun:
    return TrainingRun(model, Budget(1), None, None)


def sac(model: Any, step: int, writer: Optional[Any], learning_rate: float) -> tuple[np.float32, ...]:
    """Take one step on a sample of the buffer, and return the values that ``infos_names`` names. The target stays."""
    batches = _one_batch(model)
    del batches["tau"]
    outputs = _update(model, {"batches": batches, **_numbers(model, learning_rate)}, writer, step)
    return _picked(outputs, model.infos_names)


def td3(
    model: Any, step: int, writer: Optional[Any], learning_rate: float, update_policy: bool
) -> tuple[np.float32, ...]:
    """Step the critics and, with ``update_policy``, the actor and the targets. Return the critics' losses."""
    batches = _one_batch(model) | {"moves_actor": np.float32([update_policy])}
    outputs = _update(model, {"batches": batches, **_numbers(model, learning_rate)}, writer, step)
    return _picked(outputs, ("qf1_loss", "qf2_loss"))


def ddpg(model: Any, step: int, writer: Optional[Any], log: bool = False) -> tuple[np.float32, ...]:
    """Take one step on a sample of the buffer, and return the critic's and the actor's loss. The targets stay."""
    batches = _one_batch(model) | {"tau": np.zeros(1, np.float32)}
    if model._journal.reference is None:
        model._journal.reference = batches["observations"][0].copy(), batches["actions"][0].copy()
    outputs = _update(model, {"batches": batches, **model.update_inputs(_first_moment(model))}, writer, step)
    return _picked(outputs, ("critic_loss", "actor_loss"))


def dqn(
    model: Any,
    obs_t: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    obs_tp1: np.ndarray,
    obs_tp1_online: np.ndarray,
    dones: np.ndarray,
    weights: np.ndarray,
    **session_options: Any,
) -> list[Any]:
    """Take one step on a batch, and return a serialized summary and the TD errors.

    :param obs_tp1_online: the next observations once more, on which double Q-learning chooses its actions.
    :param session_options: ``sess`` and those of its ``run``, which are not used.
    """
    if model.double_q and obs_tp1_online is not obs_tp1 and not np.array_equal(obs_tp1_online, obs_tp1):
        raise ValueError("_train_step needs the same next observations twice. To use others, override losses.")
    batch, columns = model.policy_object.batch, {"rewards": rewards, "dones": dones, "importance": weights}
    batches = {name: np.asarray(column, np.float32).reshape(1, -1) for name, column in columns.items()}
    batches |= {"observations": batch(obs_t)[None], "next_observations": batch(obs_tp1)[None]}
    batches["actions"] = model.explorer.as_batches(np.asarray(actions)[None])
    outputs = model.run_update({"batches": batches, **_numbers(model, scheduled(model.learning_rate, 1.0))})
    errors, summary = outputs["errors"][0], tf.compat.v1.Summary()
    means = {"td_error": errors.mean(), "rewards": np.mean(rewards), "importance": np.mean(weights)}
    for tag, value in _scalars(model, outputs | means, outputs).items():
        summary.value.add(tag=tag, simple_value=value)
    return [summary.SerializeToString(), errors]


def move_target(model: Any) -> None:
    """Move the target network by ``tau``."""

    def target_alone(state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        return model.moved_target(state, inputs["tau"]), {}

    model._compiled(target_alone)({"tau": model.tau})
