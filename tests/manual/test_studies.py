import importlib
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from baselines_tf2 import tuned_settings
from baselines_tf2.cli import tuned
from tests.cli.test_tuned import ALGORITHMS

DOCS = Path(__file__).resolve().parents[2] / "docs"


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(DOCS / "studies")
    return importlib.import_module


def test_an_interrupted_study_performs_only_the_missing_runs(script):
    ledger, file, runs = script("ledger"), Path("ledger.jsonl"), [{"seed": seed} for seed in range(4)]
    performed = []

    def perform(run, execute):
        performed.append(run["seed"])
        if run["seed"] == 2 and performed.count(2) == 1:
            raise OSError("interrupted")
        return {"square": int(execute([sys.executable, "-c", f"print({run['seed']} ** 2)"]))}

    with pytest.raises(ExceptionGroup):
        ledger.complete(file, runs, perform)
    assert len(ledger.read(file)) == 3
    ledger.complete(file, runs, perform)

    assert sorted(performed) == [0, 1, 2, 2, 3]
    assert sorted((run["seed"], run["square"]) for run in ledger.read(file)) == [(0, 0), (1, 1), (2, 4), (3, 9)]


def test_a_curve_counts_the_steps_of_all_envs(script):
    def monitor(lengths, returns, seconds):
        return SimpleNamespace(
            get_episode_lengths=lambda: lengths, get_episode_rewards=lambda: returns, get_episode_times=lambda: seconds
        )

    # With two envs, these episodes end at steps 4 and 20, and at step 10.
    curve = script("parity_run").curve([monitor([2, 8], [1, 8], [4, 20]), monitor([5], [3], [10])], timesteps=20)

    assert curve["returns"] == [None] * 3 + [1] * 6 + [2] * 10 + [4]
    assert curve["seconds"][3:] == list(range(4, 21))


@pytest.mark.parametrize("algorithm", ["SAC", "TQC"])
def test_one_update_equals_that_of_the_peer(script, algorithm):
    differences = script("one_update").differences(algorithm)

    assert differences.pop("New weights") < 1e-3  # PyTorch's Adam has its epsilon in another place
    assert max(differences.values()) < 1e-4


def test_a_window_has_the_episodes_that_ended_in_it(script):
    lengths, returns = [[1, 19], [1, 4]], [[1.0, 8.0], [2.0, 5.0]]  # two envs: they end at steps 2, 40, 2 and 10
    env = SimpleNamespace(num_envs=2, env_method=lambda name: lengths if "lengths" in name else returns)

    curve = script("ppo2_mujoco_run").curve(env, timesteps=40)

    assert {step: x for step, x in enumerate(curve, 1) if x is not None} == {2: 1.5, 10: 5, 40: 8}


def test_the_table_of_peers_counts_a_missed_goal_as_the_slowest(script):
    cell = {"task": "Pendulum-v1", "timesteps": 10_000, "algorithm": "TQC", "library": "sbx", "seconds": 90}
    runs = [cell | {"score": score, "seconds_to_goal": x} for score, x in ((-100, 10), (-200, None), (-300, 20))]

    assert list(script("report")._peers_rows(runs))[1:] == [
        ("Pendulum-v1", "TQC", "SBX", 3, "-200 ± 100", 2, "20", "90")
    ]


def test_the_tables_of_results_are_those_of_the_ledgers(script):
    page = (DOCS / "results.md").read_text(encoding="utf-8")

    assert script("report").with_tables(page) == page
    assert script("report").with_tables(page.replace("| PPO2 | Acrobot |", "| Other | Acrobot |")) == page


def test_an_entry_is_marked_as_run_exactly_if_a_ledger_has_a_run_of_it(script):
    ledger, presets, mujoco = map(script, ("ledger", "presets", "ppo2_mujoco"))
    runs = [x for x in ledger.read(presets.LEDGER) if x["settings"] == tuned_settings(x["algorithm"], x["task"])]
    runs += [x | {"algorithm": "PPO2"} for x in ledger.read(mujoco.LEDGER) if x["settings"] == "tuned"]
    entries = [(name, *entry) for name in ALGORITHMS for entry in tuned.entries(name).items()]

    marked = {(algorithm, name, entry["ran"]) for algorithm, name, entry in entries if "ran" in entry}

    assert marked == {(x["algorithm"], x["task"].split("-")[0], x["task"]) for x in runs}
