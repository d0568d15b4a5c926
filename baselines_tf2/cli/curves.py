"""The numbers behind ``plot``: each run's curves, which runs are seeds of one experiment, and their mean."""

import json
import warnings
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import NamedTuple, Optional

import numpy as np

from baselines_tf2._extras import require
from baselines_tf2.bench.results import get_monitor_files
from baselines_tf2.cli.agents import CONFIG
from baselines_tf2.cli.episode_files import read_episodes
from baselines_tf2.cli.settings import read_settings, with_values
from baselines_tf2.reporting.evaluation_files import read_log
from baselines_tf2.results_plotter import EPISODES_WINDOW, X_TIMESTEPS, ts2xy

# The settings that do not decide what a run learns, and the seed.
_INCIDENTAL = ("seed", "checkpoint_every", "save_freq", "subprocesses", "writers", "metrics_interval", "verbose")
_INCIDENTAL += ("tensorboard_log",)
_MOST_POINTS = 500


class Curve(NamedTuple):
    """Points in the order of ``x``."""

    x: np.ndarray
    y: np.ndarray


class Run(NamedTuple):
    """The returns of a run's episodes, their ``means`` over a ``window``, and the mean returns of its evaluations."""

    path: Path
    window: int
    episodes: Curve
    means: Curve
    evaluations: Curve


def _experiment(run: Path, otherwise: Path) -> Hashable:
    if not (run / CONFIG).is_file():
        return otherwise
    settings = with_values(read_settings(run / CONFIG))
    if "algorithm" not in settings or "env" not in settings:  # The zoo's files do not tell what was trained.
        return run
    return json.dumps({key: x for key, x in settings.items() if key not in _INCIDENTAL}, sort_keys=True, default=str)


def experiments(paths: Sequence[Path]) -> list[list[Path]]:
    """The runs at or directly under the paths, in groups.

    Run folders belong together if only their seeds differ, and folders without settings if they were found under one.
    """
    groups: dict[Hashable, dict[Path, Path]] = {}
    for path in paths:
        inner = [] if get_monitor_files(path) else [x for x in sorted(path.glob("*/")) if get_monitor_files(x)]
        for run in inner or [path]:
            groups.setdefault(_experiment(run, path), {}).setdefault(run.resolve(), run)
    return [list(runs.values()) for runs in groups.values()]


def read_run(path: Path, x_axis: str, window: Optional[int]) -> Optional[Run]:
    """A run's curves, or None if no episode has finished."""
    if (path / CONFIG).is_file() and not get_monitor_files(path):
        return None
    episodes = read_episodes(path)
    if episodes.empty:
        return None
    steps = episodes["step"].to_numpy()
    x = steps if x_axis == X_TIMESTEPS else ts2xy(episodes, x_axis)[0]
    window = min(window or min(len(episodes) // 10 + 1, EPISODES_WINDOW), len(episodes))
    means = episodes["r"].rolling(window, min_periods=1).mean().to_numpy()
    scores = _evaluations(path / "evaluations.npz")
    if x_axis != X_TIMESTEPS:
        scores = Curve(np.interp(scores.x, steps, x), scores.y)
    return Run(path, window, Curve(x, episodes["r"].to_numpy()), Curve(x, means), scores)


def _evaluations(file: Path) -> Curve:
    """The mean returns by timestep, less those that a resumed run took back."""
    log = read_log(file)
    if log is None and file.is_file():
        warnings.warn(f"{file} is damaged or is not an EvalCallback's, so it is left out.", stacklevel=2)
    points: list[tuple[int, float]] = []
    for step, returns in zip(*log[:2], strict=True) if log else ():
        while points and points[-1][0] >= step:
            points.pop()
        points.append((step, float(np.nanmean(returns))))
    return Curve(*np.reshape(points, (-1, 2)).T)


def _shared_range(curves: Sequence[Curve]) -> tuple[float, float]:
    return max(curve.x[0] for curve in curves), min(curve.x[-1] for curve in curves)


def comparable(runs: list[Run], separate: bool) -> list[list[Run]]:
    """The runs as one group, or each by itself if that is asked for or if they have no stretch in common."""
    start, stop = _shared_range([run.means for run in runs])
    if separate or start >= stop:
        return [[run] for run in runs]
    longest = max(run.means.x[-1] for run in runs)
    if stop < 0.9 * longest:
        warnings.warn(
            f"The mean of {runs[0].path} and its other seeds ends with the shortest of them, at {stop:g} of "
            f"{longest:g}. --separate draws each in full.",
            stacklevel=2,
        )
    return [runs]


def mean_with_interval(curves: Sequence[Curve]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where all the curves have values: ``x``, their mean, and the half width of its 95% interval by Student's t."""
    start, stop = _shared_range(curves)
    x = np.unique(np.concatenate([curve.x for curve in curves]))
    x = x[(start <= x) & (x <= stop)]
    x = x if len(x) <= _MOST_POINTS else np.linspace(start, stop, _MOST_POINTS)
    values = np.array([np.interp(x, *curve) for curve in curves])
    quantile = require("scipy.special", "scipy", "Drawing several seeds").stdtrit(len(curves) - 1, 0.975)
    return x, values.mean(axis=0), quantile * values.std(axis=0, ddof=1) / np.sqrt(len(curves))
