"""Learning curves from monitor files."""

import argparse
import os
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Optional, Union

import numpy as np

from baselines_tf2._extras import require
from baselines_tf2.bench.monitor import load_results

if TYPE_CHECKING:
    import pandas as pd

X_TIMESTEPS = "timesteps"
X_EPISODES = "episodes"
X_WALLTIME = "walltime_hrs"
POSSIBLE_X_AXES = [X_TIMESTEPS, X_EPISODES, X_WALLTIME]
EPISODES_WINDOW = 100
COLORS = [
    *("blue", "green", "red", "cyan", "magenta", "yellow", "black", "purple", "pink", "brown", "orange", "teal"),
    *("coral", "lightblue", "lime", "lavender", "turquoise", "darkgreen", "tan", "salmon", "gold", "lightpurple"),
    *("darkred", "darkblue"),
]

Curve = tuple[np.ndarray, np.ndarray]


def _pyplot() -> Any:
    return require("matplotlib.pyplot", "matplotlib", "Plotting")


def rolling_window(array: np.ndarray, window: int) -> np.ndarray:
    """A view ``[..., n - window + 1, window]`` of every stretch of ``array``'s last axis; empty if it is too short."""
    array = np.asarray(array)
    if array.shape[-1] < window:
        return np.empty((*array.shape[:-1], 0, window), array.dtype)
    return np.lib.stride_tricks.sliding_window_view(array, window, axis=-1)


def window_func(var_1: np.ndarray, var_2: np.ndarray, window: int, func: Callable[..., np.ndarray]) -> Curve:
    """Smooth a curve: ``func(..., axis=-1)`` of each window of ``var_2``, at the ``var_1`` where the window ends."""
    return var_1[window - 1 :], func(rolling_window(var_2, window), axis=-1)


def ts2xy(timesteps: "pd.DataFrame", xaxis: str) -> Curve:
    """The position on ``xaxis`` and the reward of each episode in a result of ``load_results``."""
    positions = {
        X_TIMESTEPS: lambda: timesteps["l"].to_numpy().cumsum(),
        X_EPISODES: lambda: np.arange(len(timesteps)),
        X_WALLTIME: lambda: timesteps["t"].to_numpy() / 3600,
    }
    if xaxis not in positions:
        raise ValueError(f"Unknown x axis {xaxis!r}: choose from {', '.join(POSSIBLE_X_AXES)}")
    return positions[xaxis](), timesteps["r"].to_numpy(copy=True)


def plot_curves(xy_list: Sequence[Curve], xaxis: str, title: str) -> None:
    """Draw each run's episodes as dots, and their moving average as a line, on a new pyplot figure."""
    pyplot = _pyplot()
    figure, axes = pyplot.subplots(figsize=(8, 2))
    for index, (x, y) in enumerate(xy_list):
        # matplotlib knows this one of COLORS only by its xkcd name
        color = COLORS[index % len(COLORS)].replace("lightpurple", "xkcd:light purple")
        axes.scatter(x, y, s=2)
        if len(x) >= EPISODES_WINDOW:
            axes.plot(*window_func(x, y, EPISODES_WINDOW, np.mean), color=color)
    ends = [x[-1] for x, _ in xy_list if len(x)]
    if not ends:
        warnings.warn("There is nothing to plot: no episode has finished in the given range", stacklevel=2)
    axes.set(xlim=(0, max(ends, default=0) or 1), title=title, xlabel=xaxis, ylabel="Episode Rewards")
    figure.tight_layout()


def plot_results(
    dirs: Union[str, os.PathLike, Sequence[Any]], num_timesteps: Optional[float], xaxis: str, task_name: str
) -> None:
    """Plot the monitor files of each folder as one curve.

    :param num_timesteps: leave out the episodes that ended later; None keeps all.
    """
    runs = [load_results(folder) for folder in ([dirs] if isinstance(dirs, (str, os.PathLike)) else dirs)]
    if num_timesteps is not None:
        runs = [run[run["l"].cumsum() <= num_timesteps] for run in runs]
    plot_curves([ts2xy(run, xaxis) for run in runs], xaxis, task_name)


def main() -> None:
    """Show the curves of the folders named on the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dirs", nargs="*", default=["./log"], help="folders of monitor files")
    parser.add_argument("--num_timesteps", type=int, default=10_000_000, help="where to cut the curves")
    parser.add_argument("--xaxis", choices=POSSIBLE_X_AXES, default=X_TIMESTEPS)
    parser.add_argument("--task_name", default="Breakout", help="the title")
    options = parser.parse_args()
    plot_results(options.dirs, options.num_timesteps, options.xaxis, options.task_name)
    _pyplot().show()


if __name__ == "__main__":
    main()
