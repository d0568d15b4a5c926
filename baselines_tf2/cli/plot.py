"""``baselines-tf2 plot``: learning curves from run folders or any monitor files, with no display."""

import argparse
from pathlib import Path
from typing import Any

from baselines_tf2._extras import require
from baselines_tf2.bench.results import LoadMonitorResultsError
from baselines_tf2.cli import UserError, arguments
from baselines_tf2.cli.episode_files import read_episodes
from baselines_tf2.results_plotter import EPISODES_WINDOW, POSSIBLE_X_AXES, X_TIMESTEPS, X_WALLTIME, ts2xy
from baselines_tf2.storage.paths import writing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("paths", nargs="+", type=arguments.path, metavar="RUN", help="a run folder, or a folder or file of Monitor's")
    add("-o", "--out", type=arguments.path, default=Path("curves.png"), metavar="FILE", help="curves.png by default")
    add("-x", "--x-axis", choices=POSSIBLE_X_AXES, default=X_TIMESTEPS, help="timesteps by default")
    add("--window", type=arguments.count, metavar="N", help="episodes to average; by default a tenth, at most 100")
    add("--title", default="", help="a line above the plot")


def _draw(axes: Any, path: Path, options: argparse.Namespace) -> tuple[Any, str]:
    """Draw one run's episodes and their moving average. Return its line and what the legend says of it."""
    episodes = read_episodes(path)
    if episodes.empty:
        raise UserError(f"no episode has finished in {path} yet")
    x = episodes["step"] if options.x_axis == X_TIMESTEPS else ts2xy(episodes, options.x_axis)[0]
    window = min(options.window or min(len(episodes) // 10 + 1, EPISODES_WINDOW), len(episodes))
    means = episodes["r"].rolling(window, min_periods=1).mean()
    (line,) = axes.plot(x, means)
    axes.scatter(x, episodes["r"], s=6, color=line.get_color(), alpha=0.25, linewidths=0, rasterized=True)
    print(f"{path}: {len(episodes)} episodes, of which the last {window} average {means.iloc[-1]:.2f}")
    return line, f"{path} (mean of {window})"


def main(options: argparse.Namespace) -> int:
    """Write one picture with a curve for each run."""
    with arguments.user_errors(LoadMonitorResultsError):
        matplotlib, figures = (require(name, "matplotlib", "Plotting") for name in ("matplotlib", "matplotlib.figure"))
        with matplotlib.rc_context({"text.parse_math": False}):
            figure = figures.Figure(figsize=(8, 4.5), dpi=150, layout="constrained")
            axes = figure.subplots()
            lines, labels = zip(*(_draw(axes, path, options) for path in options.paths), strict=True)
            x_label = "Hours" if options.x_axis == X_WALLTIME else options.x_axis.capitalize()
            axes.set(xlim=(0, None), title=options.title, xlabel=x_label, ylabel="Episode reward")
            axes.grid(alpha=0.3)
            figure.legend(lines, labels, loc="outside lower center", ncols=min(len(lines), 2), frameon=False)
            with writing(options.out) as file:
                figure.savefig(file, format=options.out.suffix[1:] or "png")
    print(f"Wrote {options.out}")
    return 0
