import copy
import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import baselines_tf2
from baselines_tf2 import PPO2, tuned_model, tuned_settings
from baselines_tf2.cli import tuned
from baselines_tf2.cli.models import new_model
from baselines_tf2.common.policies import MlpPolicy
from baselines_tf2.common.vec_env import DummyVecEnv
from tests.cli.commands import refusal, run

ALGORITHMS = ["A2C", "ACER", "ACKTR", "DDPG", "DQN", "PPO1", "PPO2", "SAC", "TD3", "TQC", "TRPO"]
FAMILIES = {"classic_control", "box2d", "car_racing", "mujoco", "atari"}
DISCRETE = {"Acrobot", "CartPole", "MountainCar", "LunarLander", "atari"}


def stand_in(algorithm, entry, n_envs):
    """An env with the kinds of spaces of a task, whose simulator may not be installed."""
    env, has_images = gymnasium.Env(), entry in ("atari", "car_racing")
    env.observation_space = spaces.Box(0, 255, (36, 36, 4), np.uint8) if has_images else spaces.Box(-1, 1, (3,))
    env.action_space = (
        spaces.Discrete(2) if entry in DISCRETE or algorithm in ("DQN", "ACER") else spaces.Box(-1, 1, (2,))
    )
    return DummyVecEnv([lambda: copy.copy(env)] * n_envs)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_entry_builds_a_model_that_is_ready_to_train(algorithm):
    for name, entry in tuned.entries(algorithm).items():
        settings = {key: x for key, x in entry.items() if key not in ("source", "ran")}
        settings |= {"algorithm": algorithm, "env": "ALE/Pong-v5" if name == "atari" else name}
        new_model(settings, stand_in(algorithm, name, entry.get("n_envs", 1)))._check_ready()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_entry_is_for_a_real_task_and_has_a_budget_and_a_source(algorithm):
    tasks = {spec.name for spec in gymnasium.registry.values()}

    for name, entry in tuned.entries(algorithm).items():
        assert name in tasks | FAMILIES
        assert entry["n_timesteps"] > 0 and entry["source"]


def test_a_task_gets_its_own_entry_in_any_version_or_else_its_familys():
    entries = tuned.entries("TQC")

    assert tuned_settings("tqc", "Hopper-v3")["top_quantiles_to_drop_per_net"] == 5
    assert tuned_settings("TQC", "Pusher-v5") | {"source": "zoo3"} == entries["mujoco"]
    assert tuned_settings("PPO2", "CarRacing-v3")["policy"] == "CnnPolicy"
    assert tuned_settings("DQN", "ALE/Pong-v5")["prioritized_replay"]
    assert tuned_settings("GAIL", "CartPole-v1") == tuned_settings("TRPO", "CartPole-v1")


def test_one_call_gives_the_model_on_its_env_and_writes_nothing():
    model = tuned_model("ppo2", "Acrobot-v1", n_envs=2, policy=MlpPolicy, learning_rate=lambda left: left, seed=3)

    assert (model.n_envs, model.lam, model.minibatch_size, model.seed) == (2, 0.94, 64, 3)
    assert model.get_env() is model.get_vec_normalize_env() and model.learning_rate(0.5) == 0.5
    assert not list(Path().iterdir())


@pytest.mark.slow
def test_atari_trains_on_clipped_stacked_frames():
    env = tuned_model("A2C", "PongNoFrameskip-v4", n_envs=1).get_env()

    assert env.observation_space.shape == (84, 84, 4) and env.get_attr("was_real_done") == [True]


@pytest.mark.slow
@pytest.mark.parametrize(("algorithm", "task"), [("ppo2", "CartPole-v1"), ("tqc", "Pendulum-v1")])
def test_the_command_trains_with_the_preset_under_its_flags(capsys, algorithm, task):
    command = f"train --preset tuned --algo {algorithm} --env {task} -n 256 --set gamma=0.5 -o run --no-progress"
    run(capsys, command)
    model = getattr(baselines_tf2, algorithm.upper()).load("run/model.zip")

    assert (model.gamma, model.num_timesteps, model.learning_rate(1)) == (0.5, 256, 1e-3)
    assert "is complete" in run(capsys, f"{command} --resume")
    assert json.loads(run(capsys, "evaluate run -n 1 --json"))["deterministic"] != isinstance(model, PPO2)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--env CartPole-v1", "Add --algo"),
        ("--algo HER --env CartPole-v1", "no tuned settings for HER"),
        ("--algo ppo2 --env FrozenLake-v1", "no tuned settings for FrozenLake-v1"),
        ("--algo dqn --env Ant-v5", "or for any task like it"),
    ],
)
def test_what_has_no_settings_is_refused(capsys, flags, cause):
    assert cause in refusal(capsys, f"train --preset tuned {flags}")


def test_the_call_refuses_what_only_the_command_does():
    with pytest.raises(ValueError, match="eval_freq is a setting of the command"):
        tuned_model("PPO2", "CartPole-v1", eval_freq=10)
