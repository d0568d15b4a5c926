"""Print the final score of SAC or TQC and its seconds to a goal, as JSON. The argument is a run of soft_peers.py.

It runs in a Python that has the run's library.
"""

import importlib
import json
import sys
import time
from typing import Any

import gymnasium
import numpy as np

#: A goal is reached when the mean return of so many of the latest training episodes is at least this.
GOALS, LATEST = {"Pendulum-v1": -200, "LunarLanderContinuous-v3": 200}, 10
EPISODES = 20
_WIDTHS = [256, 256]
_SHARED = {"buffer_size": 200_000, "batch_size": 256, "gamma": 0.99, "train_freq": 1, "gradient_steps": 1}
_SETTINGS = {
    "Pendulum-v1": {"learning_rate": 1e-3, "tau": 0.005, "learning_starts": 100},
    "LunarLanderContinuous-v3": {"learning_rate": 7.3e-4, "tau": 0.01, "learning_starts": 10_000},
}
_OWN_NAMES = {"SAC": {"value_network": False}, "TQC": {}}


class _Stopwatch(gymnasium.wrappers.RecordEpisodeStatistics):
    """Notes how long after its creation the goal is first reached."""

    def __init__(self, task: str) -> None:
        super().__init__(gymnasium.make(task), LATEST, stats_key="stopwatch")
        self._goal, self._start, self.seconds = GOALS[task], time.perf_counter(), None

    def elapsed(self) -> float:
        return round(time.perf_counter() - self._start, 1)

    def reset(self, **options: Any) -> Any:
        if self.seconds is None and len(self.return_queue) == LATEST and np.mean(self.return_queue) >= self._goal:
            self.seconds = self.elapsed()
        return super().reset(**options)


def _score(model: Any, task: str) -> float:
    """The mean return of deterministic actions, from the same starts in every run."""
    env = gymnasium.wrappers.RecordEpisodeStatistics(gymnasium.make(task))
    for episode in range(EPISODES):
        (observation, _), ends = env.reset(seed=10_000 + episode), ()
        while not any(ends):
            observation, _, *ends, _ = env.step(model.predict(observation, deterministic=True)[0])
    return round(float(np.mean(env.return_queue)), 1)


def perform(library: str, algorithm: str, task: str, timesteps: int, seed: int) -> dict[str, Any]:
    """Times start after the imports, and include building and compiling."""
    module = {"SAC": "stable_baselines3", "TQC": "sb3_contrib"}[algorithm] if library == "sb3" else library
    cls, options = getattr(importlib.import_module(module), algorithm), {"policy_kwargs": {"net_arch": _WIDTHS}}
    if library == "baselines_tf2":
        options = {"policy_kwargs": {"layers": _WIDTHS}, "bootstrap_truncated": True, **_OWN_NAMES[algorithm]}
    env = _Stopwatch(task)
    model = cls("MlpPolicy", env, seed=seed, **_SHARED, **_SETTINGS[task], **options).learn(timesteps)
    return {"seconds_to_goal": env.seconds, "seconds": env.elapsed(), "score": _score(model, task)}


if __name__ == "__main__":
    print(json.dumps(perform(**json.loads(sys.argv[1]))))
