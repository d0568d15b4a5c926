from pathlib import Path

import numpy as np
import pytest

from baselines_tf2.cli import curves, main
from tests.cli.commands import refusal, run

pytest.importorskip("matplotlib")


def write_run(name, returns, config=None, evaluations=()):
    """Its episodes have 10 steps."""
    folder = Path(name)
    folder.mkdir(parents=True)
    rows = "".join(f"{r},10,{index}\n" for index, r in enumerate(returns))
    (folder / "0.monitor.csv").write_text('#{"t_start": 0}\nr,l,t\n' + rows)
    if config is not None:
        (folder / "config.yml").write_text(f"algorithm: PPO2\nenv: X-v0\n{config}")
    if evaluations:
        steps, scores = zip(*evaluations, strict=True)
        np.savez(folder / "evaluations.npz", timesteps=steps, results=np.c_[scores, scores], ep_lengths=np.c_[steps])
    return folder


@pytest.mark.filterwarnings("default:No episode has finished")
def test_seeds_are_drawn_as_one_and_an_empty_run_is_passed_over(capsys):
    for seed, gamma in enumerate(["0.9", "'9e-1'", "0.9", "0.5"]):
        write_run(
            f"runs/{seed}", [] if seed == 2 else [1, 2 + seed], f"seed: {seed}\ngamma: {gamma}", [(10, 1), (20, 2)]
        )
    assert [[path.name for path in group] for group in curves.experiments([Path("runs")])] == [["0", "1", "2"], ["3"]]
    assert main(["plot", "runs", "-o", "seeds.svg"]) == 0
    assert "runs/2 yet, so it is left out" in capsys.readouterr().err
    labels = ["runs/0 and 1 more (mean, 95% interval)", "runs/0 and 1 more (evaluations)", "runs/3 (evaluations)"]
    assert all(label in Path("seeds.svg").read_text() for label in labels)
    run(capsys, "plot runs --separate -o each.svg")
    assert "runs/1 (mean of 1)" in Path("each.svg").read_text()
    assert "no episode has finished in runs/2" in refusal(capsys, "plot runs/2")


def test_the_interval_is_students_over_the_stretch_that_all_seeds_have():
    seeds = [
        curves.Curve(np.array([start, 4.0 + start]), np.array([level, level])) for start, level in enumerate([1, 2, 3])
    ]
    x, mean, margin = curves.mean_with_interval(seeds)
    # The deviation is 1, and the 97.5% quantile of t with two degrees of freedom is 4.303.
    assert (x.tolist(), mean.tolist()) == ([2, 4], [2, 2]) and margin == pytest.approx(4.303 / np.sqrt(3), abs=1e-3)


def test_evaluations_that_a_resumed_run_repeated_count_once_on_any_axis():
    folder = write_run("run", [1, 2, 3], evaluations=[(10, 1), (20, 9), (30, 9), (20, 2), (30, 3)])
    assert np.array(curves.read_run(folder, "timesteps", None).evaluations).tolist() == [[10, 20, 30], [1, 2, 3]]
    assert curves.read_run(folder, "episodes", None).evaluations.x.tolist() == [0, 1, 2]
