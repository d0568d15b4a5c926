"""``baselines-tf2 plot``: learning curves from run folders or any monitor files, with no display."""

import argparse
import warnings
from pathlib import Path
from typing import Any

from baselines_tf2._extras import require
from baselines_tf2.bench.results import LoadMonitorResultsError
from baselines_tf2.cli import UserError, arguments, curves
from baselines_tf2.results_plotter import POSSIBLE_X_AXES, X_TIMESTEPS, X_WALLTIME
from baselines_tf2.storage.paths import writing

_EVALUATIONS = {"linestyle": "--", "marker": "o", "markersize": 3, "linewidth": 1}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add, path = parser.add_argument, arguments.path
    add("paths", nargs="+", type=path, metavar="RUN", help="a run folder, a folder of runs, or what Monitor wrote")
    add("-o", "--out", type=path, default=Path("curves.png"), metavar="FILE", help="curves.png by default")
    add("-x", "--x-axis", choices=POSSIBLE_X_AXES, default=X_TIMESTEPS, help="timesteps by default")
    add("--window", type=arguments.count, metavar="N", help="episodes to average; by default a tenth, at most 100")
    add("--separate", action="store_true", help="draw each seed, and not their mean with its interval")
    add("--title", default="", help="a line above the plot")


def _read(paths: list[Path], options: argparse.Namespace) -> list[curves.Run]:
    """The runs that have episodes, with a warning for each other."""
    runs = []
    for path in paths:
        run = curves.read_run(path, options.x_axis, options.window)
        if run is None:
            warnings.warn(f"No episode has finished in {path} yet, so it is left out.", stacklevel=2)
            continue
        print(f"{path}: {len(run.episodes.y)} episodes, of which the last {run.window} average {run.means.y[-1]:.2f}")
        runs.append(run)
    return runs


def _draw_curves(axes: Any, seeds: list[curves.Curve], **style: Any) -> Any:
    """Draw one curve, or the mean of several with its interval, and return the line."""
    if len(seeds) == 1:
        return axes.plot(*seeds[0], **style)[0]
    x, mean, margin = curves.mean_with_interval(seeds)
    (line,) = axes.plot(x, mean, **style)
    axes.fill_between(x, mean - margin, mean + margin, color=line.get_color(), alpha=0.2, linewidth=0)
    return line


def _draw(axes: Any, runs: list[curves.Run]) -> list[tuple[Any, str]]:
    """Draw one run, or the seeds of one experiment. Return the lines, and what the legend says of each."""
    first, line = runs[0], _draw_curves(axes, [run.means for run in runs])
    if len(runs) == 1:
        axes.scatter(*first.episodes, s=6, color=line.get_color(), alpha=0.25, linewidths=0, rasterized=True)
    name = str(first.path) if len(runs) == 1 else f"{first.path} and {len(runs) - 1} more"
    legend = [(line, f"{name} (mean of {first.window})" if len(runs) == 1 else f"{name} (mean, 95% interval)")]
    scores = [run.evaluations for run in runs if len(run.evaluations.x)]
    if scores:
        legend.append((_draw_curves(axes, scores, color=line.get_color(), **_EVALUATIONS), f"{name} (evaluations)"))
    return legend


def main(options: argparse.Namespace) -> int:
    """Write one picture with a curve for each experiment."""
    with arguments.user_errors(LoadMonitorResultsError):
        matplotlib, figures = (require(name, "matplotlib", "Plotting") for name in ("matplotlib", "matplotlib.figure"))
        groups = [_read(paths, options) for paths in curves.experiments(options.paths)]
        groups = [part for runs in groups if runs for part in curves.comparable(runs, options.separate)]
        if not groups:
            raise UserError(f"no episode has finished in {', '.join(map(str, options.paths))} yet")
        with matplotlib.rc_context({"text.parse_math": False}):
            figure = figures.Figure(figsize=(8, 4.5), dpi=150, layout="constrained")
            axes = figure.subplots()
            lines, labels = zip(*(entry for runs in groups for entry in _draw(axes, runs)), strict=True)
            x_label = "Hours" if options.x_axis == X_WALLTIME else options.x_axis.capitalize()
            axes.set(xlim=(0, None), title=options.title, xlabel=x_label, ylabel="Episode reward")
            axes.grid(alpha=0.3)
            figure.legend(lines, labels, loc="outside lower center", ncols=min(len(lines), 2), frameon=False)
            with writing(options.out) as file:
                figure.savefig(file, format=options.out.suffix[1:] or "png")
    print(f"Wrote {options.out}")
    return 0
