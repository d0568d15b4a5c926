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
_WIDTHS = [64, 64]
_SHARED = {"buffer_size": 200_000, "batch_size": 128, "learning_rate": 2e-3, "tau": 0.02, "gradient_steps": 1}
#: For each task, the steps that a return adds up, and the other settings.
_SETTINGS = {
    "Pendulum-v1": (1, {"gamma": 0.99, "train_freq": 1, "learning_starts": 100}),
    "LunarLanderContinuous-v3": (10, {"gamma": 0.997, "train_freq": 4, "learning_starts": 5000}),
}
#: The arms that are this library, with their ``compute_dtype``.
OURS = {"baselines_tf2": "float32", "bfloat16": "bfloat16"}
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
    n_steps, settings = _SETTINGS[task]
    if library in OURS:
        module, options = "baselines_tf2", {"policy_kwargs": {"layers": _WIDTHS}, "n_step_returns": n_steps}
        options |= {"bootstrap_truncated": True, "compute_dtype": OURS[library], **_OWN_NAMES[algorithm]}
    else:
        module = {"SAC": "stable_baselines3", "TQC": "sb3_contrib"}[algorithm] if library == "sb3" else library
        options = {"policy_kwargs": {"net_arch": _WIDTHS}, "n_steps": n_steps}
    cls = getattr(importlib.import_module(module), algorithm)
    env = _Stopwatch(task)
    model = cls("MlpPolicy", env, seed=seed, **_SHARED, **settings, **options).learn(timesteps)
    return {"seconds_to_goal": env.seconds, "seconds": env.elapsed(), "score": _score(model, task)}


if __name__ == "__main__":
    print(json.dumps(perform(**json.loads(sys.argv[1]))))
