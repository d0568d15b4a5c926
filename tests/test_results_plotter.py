from pathlib import Path

import numpy as np
import pytest

from baselines_tf2 import results_plotter


@pytest.fixture
def pyplot():
    pytest.importorskip("matplotlib").use("Agg")
    from matplotlib import pyplot

    yield pyplot
    pyplot.close("all")


@pytest.fixture
def run():
    """150 episodes of 10 steps; episode i earns i and ends after i hours."""
    rows = "".join(f"{i},10,{3600 * i}\n" for i in range(150))
    Path("monitor.csv").write_text('#{"t_start": 0, "env_id": null}\nr,l,t\n' + rows)
    return "."


@pytest.mark.parametrize(("axis", "last"), [("timesteps", 1500), ("episodes", 149), ("walltime_hrs", 149)])
def test_axes(run, axis, last):
    x, y = results_plotter.ts2xy(results_plotter.load_results(run), axis)
    assert (x[-1], y[-1]) == (last, 149)


def test_the_curve_is_cut_and_smoothed(run, pyplot):
    results_plotter.plot_results([run], 1010, "timesteps", "title")
    # 101 episodes fit, so there are two windows: the means of 0..99 and of 1..100.
    np.testing.assert_allclose(pyplot.gca().lines[0].get_xydata(), [[1000, 49.5], [1010, 50.5]])


def test_a_run_without_episodes_warns(run, pyplot):
    with pytest.warns(UserWarning, match="nothing to plot"):
        results_plotter.plot_results(run, 5, "timesteps", "title")


def test_more_runs_than_colours(pyplot):
    results_plotter.plot_curves([(np.arange(100), np.ones(100))] * 25, "episodes", "title")
    assert len(pyplot.gca().lines) == 25


def test_a_window_longer_than_the_data_gives_an_empty_curve():
    x, y = results_plotter.window_func(np.arange(3), np.ones(3), 5, np.mean)
    assert x.shape == y.shape == (0,)
