"""Whole runs against the weights that Stable Baselines 2.10.2 reached on the same transitions and batches."""

import json
from pathlib import Path

import numpy as np
import pytest
from gymnasium import spaces

import baselines_tf2

GOLDEN = Path(__file__).parents[1] / "golden"
CASES = [
    "dqn_double_dueling",
    "dqn_plain_one_slot",
    "sac_auto",
    "sac_fixed",
    "td3_delay",
    "ddpg_popart",
    "ddpg_l2_clipping",
]


class Recording:
    """Plays a run's transitions back, whatever the actions."""

    def __init__(self, run, description):
        self.run, self.t = run, 0
        self.observation_space, self.action_space = (
            spaces.Discrete(*args) if kind == "Discrete" else spaces.Box(*args[:2], tuple(args[2]))
            for kind, *args in (description["observation"], description["action"])
        )

    def reset(self):
        return self.run["observations"][self.t % len(self.run["observations"]), 0]

    def step(self, _action):
        self.t += 1
        return *(self.run[key][self.t - 1, 0] for key in ("next_observations", "rewards", "dones")), {}


class Scripted:
    """A replay wrapper that stores the run's actions and draws its batches."""

    def __init__(self, buffer, actions, batches):
        self.buffer, self.actions, self.batches = buffer, iter(actions), iter(batches)
        self.can_sample = buffer.can_sample

    def add(self, observation, _action, *outcome):
        self.buffer.add(observation, next(self.actions), *outcome)

    def sample(self, batch_size, env):
        slots = next(self.batches, [0] * batch_size)
        return [np.array(column) for column in zip(*[self.buffer.storage[slot] for slot in slots], strict=True)]


@pytest.mark.parametrize("name", CASES)
def test_weights_change_as_in_stable_baselines(name):
    run = dict(np.load(GOLDEN / f"{name}.npz"))
    case = json.loads(str(run["case"]))
    options, env, actions = case["kwargs"], Recording(run, case["env"]), run["actions"][:, 0]
    if isinstance(options.get("learning_rate"), dict):
        rate = options["learning_rate"]["linear"]
        options["learning_rate"] = lambda remaining: rate * remaining
    if case["algo"] != "dqn":
        actions = 2 * (actions - env.action_space.low) / (env.action_space.high - env.action_space.low) - 1
    model = getattr(baselines_tf2, case["algo"].upper())(case["policy"], env, **options)
    initial = {key.removeprefix("initial/"): x for key, x in run.items() if key.startswith("initial/")}
    assert list(model.get_parameters()) == list(initial)
    model.load_parameters(initial)

    model.learn(*case["learn"], replay_wrapper=lambda buffer: Scripted(buffer, actions, run.get("batches", [])))

    def error(variant, key, reached):
        expected = run[f"final/{key}"][variant]
        size = max(np.linalg.norm(expected - initial[key]), 1e-3 * np.linalg.norm(expected))
        return np.linalg.norm(reached - expected) / size

    final = model.get_parameters().items()
    assert min(max(error(variant, *item) for item in final) for variant in range(len(run["variants"]))) < 1e-3
