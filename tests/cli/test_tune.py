import signal
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import yaml

import baselines_tf2
from baselines_tf2.cli import main, search_spaces
from baselines_tf2.cli.environments import build_env
from baselines_tf2.cli.models import new_model
from tests.cli.commands import refusal, run

optuna = pytest.importorskip("optuna")

# It is too early for an update, and the env's argument decides the score.
TUNE = "tune --algo dqn --env Paying-v0 -n 8 --evaluations 2 --eval-episodes 1 --space space.yml -o study --seed 0"


class Paying(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Box(0, 1, (1,)), gymnasium.spaces.Discrete(2)
    steps_left = 0

    def __init__(self, pay=0.0):
        self.pay = pay

    def reset(self, *, seed=None, options=None):
        return np.zeros(1, np.float32), {}

    def step(self, action):
        Paying.steps_left -= 1
        if Paying.steps_left == 0:
            signal.default_int_handler(signal.SIGINT, None)
        return np.zeros(1, np.float32), self.pay, True, False, {}


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("Paying-v0", Paying, disable_env_checker=True)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    Paying.steps_left = 0
    Path("space.yml").write_text("env_kwargs.pay: {low: 1e-1, high: 10, log: true}\npolicy_kwargs.layers: [[2], [3]]")


def trials(name="dqn_Paying-v0"):
    storage = optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend("study/study.log"))
    return optuna.load_study(study_name=name, storage=storage).trials


@pytest.mark.slow
def test_a_study_prunes_resumes_and_ends_in_a_file_that_train_reads(capsys):
    command = f"{TUNE} --hyperparams base.yml"
    Path("base.yml").write_text("policy_kwargs: dict(act_fun=tf.nn.elu)")
    Paying.steps_left = 25  # A trial has 8 steps and 2 evaluations.
    assert main(f"{command} --trials 9".split()) == 130
    assert "2 of 9 trials are done" in run(capsys, f"{command} --trials 9")
    done = [trial for trial in trials() if trial.state.name != "FAIL"]
    pays = [trial.params["env_kwargs.pay"] for trial in done]
    assert len(set(pays)) == len(done) == 9
    kept = pays[:5]
    for trial, pay in zip(done[5:], pays[5:], strict=True):
        assert trial.state.name == ("PRUNED" if pay < np.median(kept) else "COMPLETE")
        kept += [pay] if trial.state.name == "COMPLETE" else []
    assert len(kept) < 9
    best = yaml.safe_load(Path("study/best.yml").read_text())
    assert best["env_kwargs"] == {"pay": max(pays)} and best["policy_kwargs"]["act_fun"] == "tf.nn.elu"
    run(capsys, "train --hyperparams study/best.yml -o run")
    assert f"Mean reward: {max(pays):.2f}" in run(capsys, "evaluate run -n 1")
    assert "another n_timesteps" in refusal(capsys, f"{command} -n 9")


@pytest.mark.parametrize(
    ("space", "flags", "message"),
    [
        ("gamma: 0.9", "", "Give choices"),
        ("gamma: {low: 0, high: 1, log: true}", "", "above 0 with log"),
        ("buffer_size: [50.000]", "", "Write 50 or 50000"),
        ("gama: [0.9]", "", "Did you mean gamma"),
        ("gamma: [0.9]", "--set gamma=0.5", "--set fixes gamma"),
        ("gamma: [0.9]", "--storage study.db", "a database's URL"),
        ("env_kwargs.pay: [.nan]", "--trials 1", "every trial diverged"),
    ],
)
def test_a_mistake_gives_one_line(space, flags, message, capsys):
    Path("space.yml").write_text(space)
    assert message in refusal(capsys, f"{TUNE} {flags}")


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(baselines_tf2._ALGORITHMS.keys() - {"GAIL", "HER"}))
def test_each_default_space_gives_a_model(name):
    settings = {"algorithm": name, "env": "CartPole-v1" if name in ("DQN", "ACER") else "Pendulum-v1"}
    space = search_spaces.default_space(settings, {"gamma"})
    trial = optuna.create_study(sampler=optuna.samplers.RandomSampler(0)).ask()
    settings = search_spaces.sampled(settings, space, trial)
    model = new_model(settings, build_env(settings, None, ""))
    plain = {key: x for key, x in trial.params.items() if not key.startswith(("policy_kwargs", "noise"))}
    assert plain and {key: getattr(model, key) for key in plain} == plain and model.gamma == 0.99


@pytest.mark.slow
def test_two_processes_share_a_study():
    flags = "tune --algo a2c --env CartPole-v1 -n 64 --trials 6 --seed 0 -o study --set n_steps=8 policy_kwargs={}"
    command = [sys.executable, "-m", "baselines_tf2", *flags.split()]
    jobs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    outputs = [job.communicate()[0] for job in jobs]
    assert [job.returncode for job in jobs] == [0, 0]
    rates = {trial.params["learning_rate"] for trial in trials("a2c_CartPole-v1")}
    assert len(rates) == sum(output.count("\nTrial ") - 1 for output in outputs) and len(rates) in (6, 7)
