"""The loops of collection as graphs: the Runner's, and that of the off-policy algorithms."""

import dataclasses
from collections.abc import Callable
from typing import Any, Optional

import numpy as np
from gymnasium import spaces

from baselines_tf2.engine import tapes
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Tensors
from baselines_tf2.engine.nested import choose
from baselines_tf2.envs.vec_env import VecNormalize
from baselines_tf2.experience.compiled_rollout.normalization import normalize_step
from baselines_tf2.experience.compiled_rollout.protocol import GraphEnv, GraphStep
from baselines_tf2.networks.actions import converted_actions

#: What one step leaves to the next: ``env`` (its state), ``observations``, and under a wrapper the ``normalization``.
#: A rollout adds ``dones``, the running episodes' ``returns`` and ``lengths``, ``last`` (the step before
#: normalization) and any recurrent ``state``.
Carried = dict[str, Any]


def padded(rows: np.ndarray, room: int) -> np.ndarray:
    """The rows of fewer steps than a loop has room for, followed by zeros."""
    return (
        rows
        if len(rows) == room
        else np.concatenate([rows, np.zeros_like(rows, shape=(room - len(rows), *rows.shape[1:]))])
    )


def _repeat(
    step: Callable[..., tuple[tf.Tensor, Carried, Tensors]], carried: Carried, rows: Any, count: tf.Tensor
) -> tuple[tf.Tensor, Carried, Tensors]:
    """Apply ``finite, carried, record = step(carried, *row)`` to the first ``count`` rows, or until one is not finite.

    :return: the number of steps taken, what the last one carried on, and the records, with zeros for the other rows.
    """
    room = tf.nest.flatten(rows)[0].shape[0]

    def at(index: tf.Tensor, carried: Carried) -> tuple[tf.Tensor, Carried, Tensors]:
        return step(carried, *tf.nest.map_structure(lambda x: x[index], rows))

    if room == 1:
        _, carried, record = at(tf.constant(0), carried)
        return count, carried, {name: x[None] for name, x in record.items()}
    # What a loop carries must be known before its body is traced, so the step becomes a function first.
    traced = tf.function(at, autograph=False).get_concrete_function(tf.constant(0), carried)
    kept = {name: tapes.blank(room, x) for name, x in traced.structured_outputs[2].items()}

    def body(index: tf.Tensor, _: tf.Tensor, carried: Carried, kept: Any) -> tuple[Any, ...]:
        finite, carried, record = traced(index, carried)
        return index + 1, finite, carried, {name: tapes.written(x, index, record[name]) for name, x in kept.items()}

    taken, _, carried, kept = tf.while_loop(
        lambda index, finite, *_: (index < count) & finite,
        body,
        (tf.constant(0), tf.constant(True), carried, kept),
        parallel_iterations=1,
    )
    return taken, carried, {name: tapes.stacked(x) for name, x in kept.items()}


def _for_env(space: spaces.Space, actions: tf.Tensor) -> tf.Tensor:
    actions = converted_actions(space, actions)
    actions = tf.cast(actions, tf.float16) if space.dtype == "float16" else actions  # rounded, as in NumPy
    return tf.cast(actions, tf.float32 if isinstance(space, spaces.Box) else tf.int32)


def _advance(
    env: GraphEnv, wrapper: Optional[VecNormalize], carried: Carried, actions: tf.Tensor, seeds: tf.Tensor
) -> tuple[tf.Tensor, Carried, GraphStep, GraphStep]:
    """Whether a step is finite, what it carries on, and the step: raw, and as the policy sees it."""
    following = {}
    following["env"], raw = env.graph_step(carried["env"], actions, seeds)
    seen = raw
    if wrapper is not None:
        following["normalization"], seen = normalize_step(wrapper, carried["normalization"], raw)
    following["observations"] = tf.cast(seen.observations, carried["observations"].dtype)
    return _is_finite(raw.observations, raw.rewards, seen.observations), following, raw, seen


def _is_finite(*tensors: tf.Tensor) -> tf.Tensor:
    return tf.reduce_all([True, *(tf.reduce_all(tf.math.is_finite(x)) for x in tensors if x.dtype.is_floating)])


@dataclasses.dataclass
class RolloutLoop:
    """Acts and steps ``count`` times, or until the env returns a non-finite value.

    :param assess: whether to record values and log-probabilities too.
    :param bootstrap: whether to record time limits and the observations at them.
    """

    env: GraphEnv
    wrapper: Optional[VecNormalize]
    policy: Any
    assess: bool
    bootstrap: bool

    def __call__(
        self, flat: tf.Tensor, carried: Carried, noise: tf.Tensor, seeds: tf.Tensor, count: tf.Tensor
    ) -> tuple[tf.Tensor, Carried, Tensors]:
        """Run from the flat weights, with a row of ``noise`` and of ``seeds`` for each step that it has room for.

        :return: the number of steps taken, what the last one carried on, and the ``[time, envs, ...]`` records: the
            fields of a ``Rollout``, and the episodes' ``returns`` and ``lengths``.
        """
        weights = self.policy.network.weights.split(flat)
        raw = tf.zeros_like(carried["observations"], self.env.observation_space.dtype)
        carried = {**carried, "last": GraphStep(raw, tf.zeros(noise.shape[1]), carried["dones"], carried["dones"], raw)}
        taken, carried, records = _repeat(lambda *x: self._step(weights, *x), carried, (noise, seeds), count)
        for name, following in (("observations", carried["observations"]), ("starts", carried["dones"])):
            records[name] = tf.concat([records[name], tf.cast(following, records[name].dtype)[None]], axis=0)
        return taken, carried, records

    def _step(
        self, weights: Tensors, carried: Carried, noise: tf.Tensor, seeds: tf.Tensor
    ) -> tuple[tf.Tensor, Carried, Tensors]:
        observations, starts = carried["observations"], tf.cast(carried["dones"], tf.float32)
        memory = (carried["state"], starts[None]) if "state" in carried else ()
        outputs = self.policy.network(weights, observations, *memory)
        actions = outputs.distribution.sample_with(noise)
        env_actions = _for_env(self.env.action_space, actions)
        finite, following, raw, seen = _advance(self.env, self.wrapper, carried, env_actions, seeds)
        totals = {"returns": carried["returns"] + tf.cast(raw.rewards, tf.float64), "lengths": carried["lengths"] + 1}
        following |= choose(raw.dones, tf.nest.map_structure(tf.zeros_like, totals), totals)
        following |= {"dones": raw.dones, "last": raw, **({"state": outputs.states[0]} if memory else {})}
        record = {"observations": observations, "starts": starts, "rewards": seen.rewards, **totals}
        record["actions"] = tf.cast(actions, tf.int32 if actions.dtype.is_integer else tf.float32)
        if self.assess:
            record |= {"values": outputs.values, "log_probs": outputs.distribution.logp(actions)}
        if self.bootstrap:
            final = tf.cast(seen.final_observations, observations.dtype)
            record["truncated"] = tf.cast(raw.truncated, tf.float32)
            record["final_observations"] = choose(raw.truncated, final, tf.zeros_like(final))
        return finite, following, record


@dataclasses.dataclass
class TransitionLoop:
    """Explores and steps ``count`` times, or until the env returns a non-finite value.

    :param explore: an explorer's ``explore_in_graph``.
    """

    env: GraphEnv
    wrapper: Optional[VecNormalize]
    policy: Any
    explore: Callable[..., tuple[tf.Tensor, tf.Tensor]]

    def __call__(
        self, flat: tf.Tensor, carried: Carried, drawn: Tensors, seeds: tf.Tensor, count: tf.Tensor
    ) -> tuple[tf.Tensor, Carried, Tensors]:
        """Run from the flat weights, with a row of ``drawn`` and of ``seeds`` for each step that it has room for.

        :return: the number of steps taken, what the last one carried on, and the ``[time, envs, ...]`` records: the
            fields of the raw ``GraphStep``, the actions, and under a wrapper what the policy has seen.
        """
        weights = self.policy.network.weights.split(flat)
        return _repeat(lambda *x: self._step(weights, *x), carried, (drawn, seeds), count)

    def _step(
        self, weights: Tensors, carried: Carried, drawn: Tensors, seeds: tf.Tensor
    ) -> tuple[tf.Tensor, Carried, Tensors]:
        actions, env_actions = self.explore(weights, carried["observations"], drawn)
        env_actions = _for_env(self.env.action_space, env_actions)
        finite, following, raw, seen = _advance(self.env, self.wrapper, carried, env_actions, seeds)
        record = {**raw._asdict(), "actions": actions, "env_actions": env_actions}
        if self.wrapper is not None:
            final = tf.cast(seen.final_observations, carried["observations"].dtype)
            record |= {"seen": following["observations"], "seen_rewards": seen.rewards, "seen_final": final}
        return finite & _is_finite(raw.final_observations), following, record
