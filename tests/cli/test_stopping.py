"""However ``train`` is stopped, it keeps its work, and the resumed run ends at its budget."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import baselines_tf2
from baselines_tf2.cli import main, signals
from baselines_tf2.cli.episode_files import read_episodes
from baselines_tf2.storage import read_model, write_model
from tests.cli.commands import run

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

TRAIN = "train --env Eventful-v0 -n 24 -o run --no-progress --algo"
DQN = f"{TRAIN} dqn --set policy_kwargs=dict(layers=[],dueling=False)"


class Eventful(gymnasium.Env):
    """Has episodes of one step, and calls ``events[n]`` at its n-th step. Event 0 happens while it is made."""

    observation_space, events = gymnasium.spaces.Box(0, 1, (1,)), {}

    def __init__(self, box=False):
        self.action_space, self.steps = gymnasium.spaces.Box(-1, 1, (1,)) if box else gymnasium.spaces.Discrete(2), 0
        self.events.pop(0, int)()

    def reset(self, *, seed=None, options=None):
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.steps += 1
        self.events.pop(self.steps, int)()
        return np.zeros(1, np.float32), 1.0, True, False, {}


@pytest.fixture(autouse=True)
def events(monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("Eventful-v0", Eventful, disable_env_checker=True)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    monkeypatch.setattr(Eventful, "events", {})
    earlier = {number: signal.signal(number, signal.SIG_DFL) for number in (signal.SIGINT, signal.SIGHUP)}
    yield Eventful.events
    for number, handler in earlier.items():
        signal.signal(number, handler)


def terminate():
    signal.raise_signal(signal.SIGTERM)


def steps_saved():
    return read_model("run/model.zip").state["num_timesteps"]


@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP", "SIGUSR1"])
def test_a_signal_in_a_finalizer_stops_the_run_after_that_step(name, events):
    class Handle:
        def __del__(self):
            signal.raise_signal(getattr(signal, name))

    events[10] = Handle
    assert (main(DQN.split()), steps_saved()) == (130, 10)
    assert signal.getsignal(getattr(signal, name)) == signal.SIG_DFL and signal.getitimer(signal.ITIMER_REAL)[0] == 0


def test_a_signal_that_is_ignored_stays_so(events):
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    events[10] = lambda: signal.raise_signal(signal.SIGHUP)
    assert (main(DQN.split()), steps_saved()) == (0, 24)


def test_a_further_signal_does_not_cut_the_last_save_short(events, monkeypatch):
    def fsync_under_fire():
        monkeypatch.setattr(os, "fsync", lambda _: terminate())
        terminate()

    events[10] = fsync_under_fire
    assert (main(DQN.split()), steps_saved()) == (130, 10)


def test_a_signal_during_the_start_leaves_a_run_to_resume(events, capsys):
    events[0] = terminate
    assert main(DQN.split()) == 130 and not Path("run/model.zip").exists()
    assert "after 24 timesteps" in run(capsys, "train --resume run")


@pytest.mark.parametrize(("patience", "count"), [(0.01, 1), (600, 2)])
def test_a_timer_or_a_second_signal_gets_out_of_a_hung_env(patience, count, events, monkeypatch):
    def hang():
        for _ in range(count):
            terminate()
        time.sleep(30)

    monkeypatch.setattr(signals, "PATIENCE_SECONDS", patience)
    events[10] = hang
    assert (main(DQN.split()), steps_saved()) == (130, 9)


@pytest.mark.parametrize("error", [EOFError("The worker died"), SystemExit(0), BrokenPipeError(32, "simulator")])
def test_an_env_that_dies_leaves_a_checkpoint_and_a_failure(error, events, capsys):
    def die():
        raise error

    events[10] = die
    assert (main(DQN.split()), steps_saved()) == (1, 9)
    assert "--resume run" in capsys.readouterr().err


def test_a_forked_child_still_ends_when_it_is_told_to():
    script = (
        "import os, signal\nfrom baselines_tf2.cli.signals import StopSignals\nwith StopSignals():\n"
        "    if not os.fork():\n        signal.raise_signal(signal.SIGTERM)\n        os._exit(0)\n"
        "    assert os.wait()[1] == signal.SIGTERM"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_train_runs_in_another_thread():
    thread = threading.Thread(target=main, args=(DQN.split(),))
    thread.start()
    thread.join()
    assert steps_saved() == 24


@pytest.mark.parametrize(
    "algorithm",
    [
        "ppo2 --set n_steps=8",
        "a2c --set n_steps=4 --n-envs 2",
        *(
            pytest.param(algorithm, marks=pytest.mark.slow)
            for algorithm in (
                "acer --set n_steps=8",
                "acktr --set n_steps=8",
                "ppo1 --set timesteps_per_actorbatch=8 optim_batchsize=8",
                "trpo --set timesteps_per_batch=8",
                *(f"{name} --env-kwargs box=true --n-envs 2" for name in ("sac", "td3", "ddpg")),
            )
        ),
    ],
)
def test_a_run_that_is_stopped_twice_ends_at_its_budget(algorithm, events, capsys, monkeypatch):
    monkeypatch.setattr(getattr(baselines_tf2, algorithm.split()[0].upper()), "_train", lambda *_: {})
    for step, command in ((5, f"{TRAIN} {algorithm}"), (3, "train --resume run")):
        events[step] = terminate
        assert main(command.split()) == 130
    assert "after 24 timesteps" in run(capsys, "train --resume run")
    assert read_episodes(Path("run"))["step"].tolist() == list(range(1, 25))


def test_a_command_finishes_quietly_when_its_reader_has_left():
    write_model("model", algorithm="PPO2", data={"policy": "x" * 10_000}, parameters={}, state={})
    Path("old.py").write_text(f"from stable_baselines import PPO2  # {'x' * 10_000}\n")
    script = (
        "import os\nfrom baselines_tf2.cli import main\nfor command in ('inspect model', 'migrate --write .'):\n"
        "    reader, writer = os.pipe()\n    os.close(reader)\n    os.dup2(writer, 1)\n"
        "    assert main(command.split()) == 0"
    )
    result = subprocess.run([sys.executable, "-c", script], stderr=subprocess.PIPE)
    assert (result.returncode, result.stderr) == (0, b"")
    assert Path("old.py").read_text().startswith("from baselines_tf2 import PPO2")
