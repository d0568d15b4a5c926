"""Evaluations, kept models, callbacks and writers of ``train``."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import yaml

from baselines_tf2 import logger
from baselines_tf2.cli import main
from baselines_tf2.cli.episode_files import read_episodes
from baselines_tf2.common.callbacks import BaseCallback
from baselines_tf2.storage import read_model
from tests.cli.commands import refusal, run
from tests.reporting import trackers

# Every return is 4, and it is too early for an update.
IDLE = "train --algo dqn --env Short-v0 --no-progress -o run --set metrics_interval=10"
LAUNCHER = Path(sys.executable).with_name("mpirun")


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("Short-v0", gymnasium.spec("CartPole-v1").entry_point, None, False, 4)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    monkeypatch.setattr(sys, "path", list(sys.path))


class Interrupting(BaseCallback):
    def __init__(self, at):
        super().__init__()
        self.at = at

    def _on_step(self):
        logger.logkv("own/at", self.at)
        if self.num_timesteps == self.at:
            signal.raise_signal(signal.SIGTERM)


def interrupted(capsys, flags):
    Path("own.yml").write_text(f"callback:\n  - {__name__}.Interrupting:\n      at: 26\n")
    assert main(f"{IDLE} normalize=true --n-envs 2 -n 50 --hyperparams own.yml {flags}".split()) == 130
    assert "after 50 timesteps" in run(capsys, "train --resume run")


def test_evaluations_models_and_rows_keep_their_rhythm_through_a_stop(capsys):
    interrupted(capsys, "--eval-freq 15 --eval-episodes 2 --save-freq 20")
    with np.load("run/evaluations.npz") as log:
        assert log["timesteps"].tolist() == [16, 30, 46] and log["results"].tolist() == [[4, 4]] * 3
    kept = {file.name: read_model(file).state["num_timesteps"] for file in Path("run").glob("*.zip")}
    assert kept == {"model.zip": 50, "best_model.zip": 16, "rl_model_20_steps.zip": 20, "rl_model_40_steps.zip": 40}
    rows = logger.read_csv("run/progress.csv").set_index("time/total_timesteps")
    assert rows["eval/mean_reward"].dropna().to_dict() == {16: 4, 30: 4, 46: 4}
    assert rows["rollout/ep_rew_mean"].dropna().to_dict() == dict.fromkeys([10, 20, 26, 30, 40, 50], 4)
    assert set(rows["own/at"].dropna()) == {26}
    assert "Mean reward: 4.00" in run(capsys, "evaluate run/best_model.zip -n 1")


@pytest.mark.parametrize(("flags", "steps"), [("--patience 2", 15), ("--reward-threshold 4", 5)])
def test_a_run_that_stops_early_is_complete(flags, steps, capsys):
    assert f"after {steps} timesteps" in run(capsys, f"{IDLE} -n 99 --eval-freq 5 {flags}")
    assert "is complete" in run(capsys, "train --resume run")


def test_the_config_holds_values_and_the_same_command_still_matches_it(capsys):
    texts = "gamma=5e-1 double_q=false learning_rate=lin_1e-3 normalize={'norm_reward':False} tensorboard_log=007"
    command = f"{IDLE} {texts} policy_kwargs=dict(act_fun=tf.nn.elu) --env-kwargs sutton_barto_reward=true -n 4"
    run(capsys, command.replace("'", "\\'"))
    config = yaml.safe_load(Path("run/config.yml").read_text())
    expected = {"gamma": 0.5, "double_q": False, "learning_rate": "lin_1e-3", "normalize": {"norm_reward": False}}
    assert config.items() >= {**expected, "tensorboard_log": "007", "env_kwargs": {"sutton_barto_reward": True}}.items()
    assert "is complete" in run(capsys, command.replace("'", "\\'") + " --resume")


@pytest.mark.slow
def test_a_resumed_run_carries_on_its_mlflow_run(capsys, monkeypatch, tmp_path):
    client = trackers.local_mlflow(monkeypatch, tmp_path).MlflowClient()
    interrupted(capsys, "--track mlflow")
    (tracked,) = client.search_runs(["0"])
    history = client.get_metric_history(tracked.info.run_id, "time/episodes")
    assert tracked.info.run_name == "run" and [point.step for point in history] == [10, 20, 26, 30, 40, 50]


@pytest.mark.slow
def test_a_resumed_run_keeps_its_wandb_id(capsys, monkeypatch, tmp_path):
    wandb = trackers.offline_wandb(monkeypatch, tmp_path)
    try:
        interrupted(capsys, "--track wandb")
    finally:
        wandb.teardown()
    run_id = json.loads(Path("run/tracked-runs.json").read_text())["wandb"]
    assert {file.name for file in tmp_path.glob("wandb/offline-run-*/*.wandb")} == {f"run-{run_id}.wandb"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--patience 3", "Add --eval-freq"),
        ("callback=pathlib.Path", "not a subclass of"),
        ("callback=missing.Thing", "cannot be imported"),
        ("writers=tensorboardx", "writers takes names"),
        ("eval_freq=5 reward_threshold=high", "must be a number"),
    ],
)
def test_a_mistake_leaves_no_folder(flags, message, capsys):
    assert message in refusal(capsys, f"{IDLE} {flags} -n 4") and not Path("run").exists()


@pytest.mark.slow
@pytest.mark.skipif(not LAUNCHER.exists(), reason="needs the extra mpi")
def test_two_ranks_train_stop_and_resume_one_run():
    def train(flags):
        command = [LAUNCHER, "-np", "2", sys.executable, "-m", "baselines_tf2", "train", *flags.split()]
        return subprocess.run(command, capture_output=True, text=True, timeout=900)

    Path("stopper.py").write_text(
        "import os, signal\nfrom baselines_tf2.common.callbacks import BaseCallback\n"
        "from baselines_tf2.engine.launcher import rank\n"
        "class Stop(BaseCallback):\n    def _on_step(self):\n"
        "        if rank() and self.num_timesteps == 150 and not os.path.exists('stopped'):\n"
        "            open('stopped', 'w').close()\n            signal.raise_signal(signal.SIGTERM)\n"
    )
    settings = "--set n_steps=32 noptepochs=1 callback=stopper.Stop --seed 0 --eval-freq 128"
    first = train(f"--algo ppo2 --env CartPole-v1 -n 256 {settings}")
    assert first.returncode == 130 and first.stderr.count("Carry on with") == 1, first.stderr
    (folder,) = Path("runs").iterdir()
    assert read_model(folder / "model.zip").state["unfinished"]["done"] == 128
    second = train(f"--resume {folder}")
    assert second.returncode == 0 and second.stdout.count("after 256 timesteps") == 1, second.stderr
    files = [folder / f"from-128{rank}-env-0.monitor.csv" for rank in ("", "-rank001")]
    assert logger.read_csv(files[0])["l"].tolist() != logger.read_csv(files[1])["l"].tolist()
    assert 128 < read_episodes(folder)["step"].max() <= 256 and (folder / "best_model.zip").exists()
    refused = train("--algo sac --env Pendulum-v1 -n 8")
    assert refused.returncode == 1 and refused.stderr.count("would train a model in each process") == 1
