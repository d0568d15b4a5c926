"""The steps of an off-policy model, taken ahead in one call and handed to its loop one by one."""

import math
from collections.abc import Hashable, Iterator
from typing import Any, Optional

import numpy as np

from baselines_tf2.engine.compiled import Arrays
from baselines_tf2.engine.nested import NestedFunction, to_numpy
from baselines_tf2.envs.vec_env.infos import Ends, LazyInfos
from baselines_tf2.experience.collector import Collector, Outcome, Step
from baselines_tf2.experience.compiled_rollout.loop import TransitionLoop, padded
from baselines_tf2.experience.compiled_rollout.normalization import read_normalization, switches, write_normalization
from baselines_tf2.experience.compiled_rollout.obstacles import (
    Notices,
    callback_obstacle,
    env_obstacle,
    steps_until_due,
)
from baselines_tf2.experience.compiled_rollout.protocol import GraphStep
from baselines_tf2.experience.stepper import require_finite
from baselines_tf2.experience.training_run import TrainingRun

# A longer round takes several calls.
_STEPS_PER_CALL, _BYTES_PER_CALL = 256, 2**25


class CompiledSteps:
    """Steps a collector's env for as long as the weights stay: up to the next round, or a callback that is due."""

    def __init__(self, model: Any, collector: Collector) -> None:
        self._model, self._collector = model, collector
        self._env: Any = collector.stepper.env.unwrapped
        self._wrapper = collector.stepper.normalizer
        self._ahead: Iterator[tuple[np.ndarray, np.ndarray, Step]] = iter(())
        self._notices = Notices()
        self._key: Optional[Hashable] = None
        self._loop: Any = None

    def forget(self) -> None:
        """Drop the steps that were taken ahead, because the env has been reset."""
        self._ahead = iter(())

    def step(self, run: TrainingRun, round_length: float, taken: int) -> Optional[tuple[np.ndarray, np.ndarray, Step]]:
        """The next actions to store, the same in the env's units, and their step. None if Python must take it.

        :param taken: how many steps of the round have gone before.
        """
        model, stepper, found = self._model, self._collector.stepper, next(self._ahead, None)
        if found is None:
            who = env_obstacle(stepper.env, model.policy_object) or model._obstacle() or callback_obstacle(run.callback)
            if not self._notices.allow(who):
                return None
            room = int(max(min(round_length, _STEPS_PER_CALL, _BYTES_PER_CALL // self._collector.raw.nbytes), 1))
            left = math.ceil((run.budget.total - run.budget.done) / model.n_envs)
            self._ahead = self._take(steps_until_due(run.callback, min(room, left, round_length - taken)), room)
            found = next(self._ahead)
        step = found[2]
        stepper.episodes.step(step.raw.rewards, step.ended, step.infos, run.writer, model.num_timesteps + model.n_envs)
        return found

    def _take(self, count: int, room: int) -> Iterator[tuple[np.ndarray, np.ndarray, Step]]:
        """Take ``count`` steps in a loop that has ``room`` for so many."""
        model, collector = self._model, self._collector
        rows = [model.explorer.draw(model.num_timesteps + index * model.n_envs) for index in range(count)]
        drawn = {name: padded(np.stack([row[name] for row in rows]), room) for name in rows[0]}
        state, seeds = self._env.hand_over(count)
        carried = {"env": state, "observations": collector.observations}
        if self._wrapper is not None:
            carried["normalization"] = read_normalization(self._wrapper)
        loop, weights = self._compiled(room, tuple(drawn)), model.policy_object.network.weights.tensor
        taken, carried, records = loop(weights, carried, drawn, padded(seeds, room), np.int32(count))
        count, numbers, records = to_numpy((taken, carried.get("normalization", ()), records))
        last = GraphStep(*(records[name][count - 1] for name in GraphStep._fields))
        self._env.take_back(carried["env"], last.observations)
        is_sound = all(np.isfinite(x).all() for x in (last.observations, last.rewards, last.final_observations))
        if self._wrapper is not None and is_sound:  # now, since a callback may stop the run before the last step
            write_normalization(self._wrapper, numbers, last)
        for index in range(count):
            before = collector.observations, collector.raw
            if index == count - 1:
                self._catch_up(last)
            else:
                collector.observations = records.get("seen", records["observations"])[index].astype(before[0].dtype)
                collector.raw = records["observations"][index].astype(before[1].dtype)
            yield self._transition(records, index, *before)

    def _catch_up(self, last: GraphStep) -> None:
        """Leave the collector as its own steps would have. Only the last step can be faulty."""
        require_finite("observation", last.observations)
        require_finite("reward", last.rewards)
        require_finite("terminal observation", last.final_observations)
        stepper = self._collector.stepper
        stepper.observations = last.observations
        if self._wrapper is not None:
            stepper.observations = self._wrapper.normalize_obs(last.observations)
            require_finite("observation", stepper.observations)
        self._collector.observe()

    def _transition(
        self, records: Arrays, index: int, before: np.ndarray, raw_before: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, Step]:
        row = {name: rows[index] for name, rows in records.items()}
        final, dones = row["final_observations"], row["dones"]
        seen = raw = Outcome(raw_before, row["rewards"], final.astype(raw_before.dtype, copy=False))
        if self._wrapper is not None:
            seen = Outcome(before, row["seen_rewards"], row["seen_final"])
        infos = LazyInfos(len(dones), ends=Ends(dones, row["truncated"], final))
        step = Step(seen, raw, dones, infos, dones.nonzero()[0].tolist(), has_reports=False)
        return row["actions"], row["env_actions"].astype(self._env.action_space.dtype), step

    def _compiled(self, room: int, names: tuple[str, ...]) -> NestedFunction:
        explorer, policy = self._model.explorer, self._model.policy_object
        key = explorer, self._env.revision, room, names, switches(self._wrapper)
        if key != self._key:
            loop = TransitionLoop(self._env, self._wrapper, policy, explorer.explore_in_graph)
            self._key, self._loop = key, NestedFunction(loop, self._env.jit_compile and policy.act.suits_xla)
        return self._loop
