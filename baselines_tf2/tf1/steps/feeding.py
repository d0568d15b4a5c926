"""Each algorithm's ``_train_step`` over tensors that the user has built under the old names.

The functions take the arguments of their namesakes in ``compiled``.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Optional

import numpy as np

from baselines_tf2.tf1.own_graph.ownership import given
from baselines_tf2.tf1.steps.batches import rate_after, replay_normalizer, schedule_of, summary_step

_TRANSITION = "observations_ph actions_ph rewards_ph next_observations_ph terminals_ph learning_rate_ph"
#: What each algorithm's ``_train_step`` feeds and fetches.
_NEEDED = {
    "PPO2": """action_ph advs_ph rewards_ph old_neglog_pac_ph old_vpred_ph learning_rate_ph clip_range_ph
        pg_loss vf_loss entropy approxkl clipfrac _train""",
    "A2C": "actions_ph advs_ph rewards_ph learning_rate_ph pg_loss vf_loss entropy apply_backprop",
    "ACER": "polyak_model action_ph reward_ph done_ph mu_ph learning_rate_ph run_ops names_ops",
    "SAC": f"{_TRANSITION} step_ops",
    "TD3": f"{_TRANSITION} step_ops policy_train_op target_ops",
}


def obstacle(model: Any) -> Optional[str]:
    """Why the inherited ``_train_step`` cannot run the user's tensors, if it cannot."""
    if model.ALGORITHM not in _NEEDED:
        return "it knows none of its tensors"
    if hasattr(model, "n_step_returns") and model._option("n_step_returns") > 1:
        return "n_step_returns works only with the library's update"
    missing = [name for name in _NEEDED[model.ALGORITHM].split() if given(model, name) is None]
    return f"it does not find these tensors under their old names: {', '.join(missing)}" if missing else None


def _run(model: Any, fetches: Sequence[Any], feeds: Mapping[Any, Any], writer: Optional[Any], update: int) -> list[Any]:
    summary = None if writer is None else given(model, "summary")
    if summary is None:
        return model.sess.run(list(fetches), feeds)
    *results, written = model.sess.run([*fetches, summary], feeds)
    writer.add_summary(written, summary_step(model, update))
    return results


def _named(model: Any, **values: Any) -> dict[Any, Any]:
    return {getattr(model, f"{name}_ph"): value for name, value in values.items()}


def _seen(policy: Any, obs: Any, states: Optional[Any], masks: Any) -> dict[Any, Any]:
    memory = {} if states is None else {policy.states_ph: states, policy.dones_ph: masks}
    return {policy.obs_ph: obs, **memory}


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
) -> tuple[Any, ...]:
    """Run ``_train`` with standardized advantages."""
    gaps = returns - values
    feeds = _seen(model.train_model, obs, states, masks)
    feeds |= _named(model, action=actions, rewards=returns, old_neglog_pac=neglogpacs, old_vpred=values)
    feeds |= _named(model, advs=(gaps - gaps.mean()) / (gaps.std() + 1e-8), learning_rate=learning_rate)
    if given(model, "clip_range_vf_ph") is not None:  # it may be clip_range_ph itself
        feeds[model.clip_range_vf_ph] = cliprange if cliprange_vf is None else cliprange_vf
    feeds[model.clip_range_ph] = cliprange
    fetches = model.pg_loss, model.vf_loss, model.entropy, model.approxkl, model.clipfrac, model._train
    return tuple(_run(model, fetches, feeds, writer, update)[:-1])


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
) -> tuple[Any, ...]:
    """Run ``apply_backprop``."""
    feeds = _seen(model.train_model, obs, states, masks)
    feeds |= _named(
        model, actions=actions, advs=rewards - values, rewards=rewards, learning_rate=rate_after(model, len(obs))
    )
    fetches = model.pg_loss, model.vf_loss, model.entropy, model.apply_backprop
    return tuple(_run(model, fetches, feeds, writer, update)[:-1])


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
) -> tuple[list[str], list[Any]]:
    """Run ``run_ops``, whose first is the step."""
    feeds = _seen(model.train_model, obs, states, masks) | _seen(model.polyak_model, obs, states, masks)
    rate = schedule_of(model).value_steps(steps)
    feeds |= _named(model, action=actions, reward=rewards, done=dones, mu=mus, learning_rate=rate)
    return model.names_ops, _run(model, model.run_ops, feeds, writer, steps)[1:]


def _transitions(model: Any, learning_rate: float) -> dict[Any, Any]:
    obs, actions, rewards, following, dones = model.replay_buffer.sample(model.batch_size, env=replay_normalizer(model))
    columns = {"rewards": np.reshape(rewards, (-1, 1)), "terminals": np.reshape(dones, (-1, 1))}
    return _named(
        model, observations=obs, actions=actions, next_observations=following, learning_rate=learning_rate, **columns
    )


def sac(model: Any, step: int, writer: Optional[Any], learning_rate: float) -> tuple[Any, ...]:
    """Run ``step_ops``. They start with the four losses, have the entropy ninth, and may end with the coefficient's."""
    results = _run(model, model.step_ops, _transitions(model, learning_rate), writer, step)
    return *results[:4], results[8], *(() if given(model, "log_ent_coef") is None else results[-2:])


def td3(model: Any, step: int, writer: Optional[Any], learning_rate: float, update_policy: bool) -> tuple[Any, ...]:
    """Run ``step_ops``, which start with the critics' losses, and with ``update_policy`` the delayed operations."""
    delayed = [model.policy_train_op, model.target_ops] if update_policy else []
    return tuple(_run(model, [*model.step_ops, *delayed], _transitions(model, learning_rate), writer, step)[:2])
