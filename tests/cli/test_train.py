import json
import os
import signal
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.classic_control import CartPoleEnv

from baselines_tf2 import DQN, HER, PPO2
from baselines_tf2.cli import main
from baselines_tf2.cli.episode_files import read_episodes
from baselines_tf2.common.bit_flipping_env import BitFlippingEnv
from baselines_tf2.storage import read_model
from tests.cli.commands import refusal, run

SMALL = "--algo ppo2 --no-progress --set n_steps=32 nminibatches=1 noptepochs=1 policy_kwargs=dict(net_arch=[4])"


class Fragile(CartPoleEnv):
    """Has episodes of 4 steps, and calls ``accident`` at one step."""

    accident, steps_left = None, 0

    def step(self, action):
        Fragile.steps_left -= 1
        if Fragile.steps_left == 0:
            Fragile.accident()
        return super().step(action)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    specs = [
        gymnasium.envs.registration.EnvSpec("Fragile-v0", Fragile, max_episode_steps=4),
        gymnasium.envs.registration.EnvSpec("Bits-v0", BitFlippingEnv, order_enforce=False, disable_env_checker=True),
    ]
    for spec in specs:
        monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Fragile.steps_left = 0


def skip_updates(monkeypatch):
    """Compiling an update takes longer than all the rest of a test."""
    monkeypatch.setattr(PPO2, "train_on", lambda *_: {})


def test_a_crashed_run_carries_on_from_its_checkpoint_with_no_other_flag(capsys, monkeypatch):
    Fragile.accident, Fragile.steps_left = lambda: 1 / 0, 180
    command = f"train {SMALL} learning_rate=lin_0.01 normalize=true frame_stack=2 --env Fragile-v0 --n-envs 2 -n 256"
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        skip_updates(patch)
        main(f"{command} --checkpoint-every 100 --out run".split())
    assert read_model("run/model.zip").state["unfinished"]["done"] == 128
    assert "Saved a checkpoint" in capsys.readouterr().err
    assert "already holds a run" in refusal(capsys, f"{command} --out run")
    assert "changes n_envs" in refusal(capsys, "train --resume run --n-envs 3")
    rates, train = [], PPO2.train_on

    def watched(model, rollout, training):
        rates.append(model.learning_rate(1 - training.budget.done / training.budget.total))
        return train(model, rollout, training)

    monkeypatch.setattr(PPO2, "train_on", watched)
    assert main(["train", "--resume", "run"]) == 0
    assert "256/256" in capsys.readouterr().err  # the progress bar
    assert rates == [0.005, 0.0025]
    file = read_model("run/model.zip")
    assert (file.state["num_timesteps"], file.observation_space.shape) == (256, (8,))
    # The statistics have also seen the 50 steps of the rollout that the crash cut short.
    assert file.state["normalization"]["obs_rms"]["count"] == pytest.approx(256 + 50, abs=0.01)
    # The episodes between step 128 and the crash were played again, and count once.
    assert read_episodes(Path("run"))["step"].tolist() == list(range(4, 257, 4))
    assert "is complete" in run(capsys, f"{command} --out run --resume")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_a_checkpoint_with_the_replay_buffer(stop, capsys):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs start with it ignored
    Fragile.accident, Fragile.steps_left = lambda: signal.raise_signal(stop), 21
    assert main(["train", "--algo", "dqn", "--env", "Fragile-v0", "-n", "50"]) == 130
    assert "--resume runs/dqn_Fragile-v0_1" in capsys.readouterr().err
    state = read_model("runs/dqn_Fragile-v0_1/model.zip").state
    assert state["num_timesteps"] == 21 and "replay" in state
    assert "after 50 timesteps" in run(capsys, "train --resume runs/dqn_Fragile-v0_1")
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_flags_override_the_file_and_the_file_the_preset(capsys, monkeypatch):
    skip_updates(monkeypatch)
    Path("ppo2.yml").write_text("Pendulum-v1:\n  n_steps: 128\n  gamma: 0.9\n  lam: 8e-1\n")
    run(capsys, "train --preset mujoco-ppo --hyperparams ppo2.yml --env Pendulum-v1 --set gamma=0.5 -n 128 -o run")
    model = PPO2.load("run/model.zip")
    assert (model.gamma, model.lam, model.n_steps, model.minibatch_size, model.noptepochs) == (0.5, 0.8, 128, 64, 10)
    assert (model.learning_rate(0.5), model.cliprange_vf, model.ent_coef) == (1.5e-4, -1, 0)
    normalizer = model.restore_normalization("Pendulum-v1")
    assert model.bootstrap_truncated and normalizer.norm_obs and normalizer.norm_reward


def test_load_keeps_the_env_the_statistics_and_the_hyperparameters(capsys):
    run(capsys, "train --algo dqn --env Fragile-v0 -n 8 --set normalize=true gamma=0.5 -o first")
    run(capsys, "train --load first --n-envs 3 -n 12 --set batch_size=7 -o second")
    first, second = read_model("first/model.zip"), read_model("second/model.zip")
    assert [second.data[key] for key in ("gamma", "batch_size", "n_envs")] == [0.5, 7, 3]
    assert second.state["normalization"]["obs_rms"]["count"] == pytest.approx(20, abs=0.01)
    np.testing.assert_array_equal(first.arrays[1], second.arrays[1])  # it is too early for an update
    assert "not of sac" in refusal(capsys, "train --load first --algo sac")
    assert "needs it" in refusal(capsys, "train --load first --set normalize=false")


def test_her_trains_resumes_and_plays_on_a_goal_env(capsys, monkeypatch):
    command = "train --algo her --env Bits-v0 --env-kwargs n_bits=3 -n 9 --set model_class=dqn gamma=0.5 -o run"
    with monkeypatch.context() as patch:
        patch.setattr(DQN, "_after_updates", lambda model: signal.raise_signal(signal.SIGTERM))
        assert main(command.split()) == 130
    assert "after 9 timesteps" in run(capsys, "train --resume run")
    model = HER.load("run/model.zip")
    assert (model.model_class.__name__, model.gamma, model.action_space.n) == ("DQN", 0.5, 3)
    monkeypatch.setattr(sys, "stderr", None)  # as under pythonw
    assert max(json.loads(run(capsys, "evaluate run -n 3 --json"))["lengths"]) <= 3


def test_a_run_folder_imports_code_only_when_told_to(capsys):
    Path("my_wrappers.py").write_text(
        "import gymnasium\nclass Tenfold(gymnasium.RewardWrapper):\n    def reward(self, x):\n        return 10 * x\n"
    )
    run(capsys, "train --algo dqn --env Fragile-v0 -n 4 --set env_wrapper=my_wrappers.Tenfold -o run")
    del sys.modules["my_wrappers"]
    assert "add --import my_wrappers" in refusal(capsys, "evaluate run")
    assert "my_wrappers" not in sys.modules
    assert "Mean reward: 40.00" in run(capsys, "evaluate run -n 2 --import my_wrappers")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--algo ppo3", "Choose from A2C"),
        ("--env CartPol-v1", "Did you mean: `CartPole`"),
        ("--set gama=0.9", "Did you mean gamma?"),
        ("--set gamma=0,9", "gamma must be a number from 0 to 1"),
        ("--set gamma", "NAME=VALUE"),
        ("--set nminibatches=7", "nminibatches"),
        ("--set policy_kwargs=dict(width=3)", "width"),
        ("--set noise_type=normal noise_std=0.1", "continuous actions"),
        ("--set normalize=maybe", "normalize must be true, false"),
        ("--env-kwargs colour=red", "colour"),
        ("--algo sac", "Box"),
        ("--n-envs 0", "1 or more"),
        ("--hyperparams missing.yml", "missing.yml"),
        ("--load missing", "could not be found"),
    ],
)
@pytest.mark.filterwarnings("ignore:The model can act in this env")
def test_a_mistake_gives_one_line_and_leaves_nothing(flags, message, capsys):
    assert message in refusal(capsys, f"train --algo ppo2 --env CartPole-v1 -n 128 -o run {flags}")
    assert not os.listdir()


def test_what_is_missing_is_named(capsys):
    assert "add --env ID and --timesteps N" in refusal(capsys, "train --algo ppo2")
    assert "no run folder" in refusal(capsys, "train --resume nowhere")
