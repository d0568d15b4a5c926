"""``train_on`` in terms of ``_train_step``, for a subclass that has replaced that method or its tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from baselines_tf2.core.epochs import STOP_AT_KL
from baselines_tf2.experience.returns import explained_variance
from baselines_tf2.experience.rollout import Rollout
from baselines_tf2.experience.rollout_view import swap_and_flatten
from baselines_tf2.experience.training_run import TrainingRun


def _means(names: Sequence[str], results: Sequence[Any]) -> dict[str, float]:
    return {name: np.mean(column) for name, column in zip(names, zip(*results, strict=True), strict=False)}


def _columns(rollout: Any) -> list[np.ndarray]:
    columns = rollout.observations[:-1], rollout.returns, rollout.starts[:-1] > 0, rollout.actions, rollout.values
    return list(map(swap_and_flatten, columns))


def _explained(returns: np.ndarray, values: np.ndarray) -> dict[str, float]:
    return {"explained_variance": float(explained_variance(values, returns))}


def ppo2(model: Any, rollout: Any, run: TrainingRun) -> dict[str, float]:
    """A step for each minibatch of each epoch. ``target_kl`` is held to the ``approxkl`` that a step returns."""
    inputs, results = model.update_inputs(rollout, run), []
    columns = [*_columns(rollout), -swap_and_flatten(rollout.log_probs)]
    rows_of_envs = np.arange(rollout.rewards.size).reshape(rollout.rewards.shape[::-1])
    options = {} if model.cliprange_vf is None else {"cliprange_vf": inputs["cliprange_vf"]}
    for chosen in np.concatenate(inputs["order"]):
        rows = chosen
        if rollout.state is not None:
            rows, options["states"] = rows_of_envs[chosen].ravel(), rollout.state[chosen]
        arguments = inputs["learning_rate"], inputs["cliprange"], *(column[rows] for column in columns)
        results.append(model._train_step(*arguments, update=model.num_timesteps, writer=run.writer, **options))
        if STOP_AT_KL in inputs and results[-1][model.loss_names.index("approxkl")] > inputs[STOP_AT_KL]:
            break
    return _means(model.loss_names, results) | _explained(columns[1], columns[4])


def a2c(model: Any, rollout: Rollout, run: TrainingRun) -> dict[str, float]:
    """One step on the whole rollout."""
    obs, returns, masks, actions, values = _columns(rollout)
    update = model.num_timesteps // model.n_batch
    result = model._train_step(obs, rollout.state, returns, masks, actions, values, update, run.writer)
    return _means(("policy_loss", "value_loss", "policy_entropy"), [result]) | _explained(returns, values)


def sac(model: Any, count: int, run: TrainingRun) -> dict[str, float]:
    """The steps of a round, and the target's when they are due."""
    rate, results = model._current_rate(run), []
    for due in model.every(model.target_update_interval, count):
        results.append(model._train_step(model.num_timesteps, run.writer, rate))
        if due:
            model.sess.run(model.target_update_op)
    return _means(model.infos_names, results)


def td3(model: Any, count: int, run: TrainingRun) -> dict[str, float]:
    """The steps of a round."""
    rate, turns = model._current_rate(run), model.every(model.policy_delay, count)
    return _means(model.infos_names, [model._train_step(model.num_timesteps, run.writer, rate, bool(x)) for x in turns])
