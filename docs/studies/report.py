"""Draw the studies' plots and rewrite their tables in docs/results.md, from the ledgers alone."""

import collections
import itertools
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import ledger
import masks
import masks_run
import numpy as np
import parity
import ppo2_mujoco
import presets
import retraining
import soft_peers
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from scipy import stats

_HERE = Path(__file__).parent
_PAGE = _HERE.parent / "results.md"
_BLUE, _ORANGE = "#0072b2", "#d55e00"
_LIBRARIES = {"stable_baselines": ("Stable Baselines 2.10.2", _ORANGE), "baselines_tf2": ("baselines_tf2", _BLUE)}
_SWITCH = {False: ("Advantages estimated once", _ORANGE), True: ("Recomputed for each epoch", _BLUE)}
_TASKS = ("CartPole", "Acrobot", "Pendulum")
#: A final score is the mean of this many of a curve's last points.
_LAST = 2
#: PPO's scores after 1M steps on the MuJoCo tasks, as RL Zoo 3 and Tianshou publish them.
_PUBLISHED = ((5819, 5784), (2410, 2609), (3479, 3589), (1327, 3258))
_NO_RUNS = "This study has no results yet.\n"


def _paired(file: Path) -> list[ledger.Run]:
    """A ledger's runs, less those whose counterpart an interrupted study has not finished."""
    pairs = collections.defaultdict(list)
    for run in ledger.read(file):
        pairs[run.get("algorithm"), run.get("settings"), run["task"], run.get("timesteps"), run["seed"]].append(run)
    return [run for pair in pairs.values() if len(pair) == 2 for run in pair]


def _curves(runs: Sequence[ledger.Run], key: str, **settings: Any) -> np.ndarray:
    """``[seeds, points]``, with NaN where a run had no value yet."""
    return np.array([run[key] for run in runs if settings.items() <= run.items()], float)


def _final(returns: np.ndarray) -> np.ndarray:
    return returns[:, -_LAST:].mean(axis=1)


def _spread(scores: np.ndarray, digits: int = 0) -> str:
    return f"{scores.mean():,.{digits}f} ± {scores.std(ddof=1):,.{digits}f}"


def _seeds(arms: Sequence[np.ndarray]) -> int:
    counts = set(map(len, arms))
    if len(counts) > 1 or min(counts) < 2:
        raise SystemExit("A study is unfinished. Run make parity, make retraining and make masks first.")
    return min(counts)


def _draw(axes: Any, x: np.ndarray, returns: np.ndarray, label: str, colour: str) -> None:
    axes.plot(x, returns.mean(axis=0), color=colour, label=label)
    axes.fill_between(x, returns.min(axis=0), returns.max(axis=0), color=colour, alpha=0.2, linewidth=0)
    axes.set_xlim(0, max(x[-1], axes.get_xlim()[1]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)


def _save(figure: Figure, name: str, x_label: str) -> None:
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False)
    figure.supxlabel(x_label, fontsize="medium")
    figure.supylabel("Return: mean and range of the seeds", fontsize="medium")
    figure.savefig(_HERE / name, dpi=90)


def _plot_parity(runs: Sequence[ledger.Run], algorithms: Sequence[str], by_time: bool, name: str) -> None:
    figure = Figure((10, 1 + 2.1 * len(algorithms)), layout="constrained")
    for row, algorithm in enumerate(algorithms):
        for task, timesteps in parity.TIMESTEPS[algorithm].items():
            axes = figure.add_subplot(len(algorithms), len(_TASKS), row * len(_TASKS) + _TASKS.index(task) + 1)
            axes.set_title(f"{algorithm}, {task}", fontsize="medium")
            for library, style in _LIBRARIES.items():
                cell = {"library": library, "algorithm": algorithm, "task": task, "timesteps": timesteps}
                returns, seconds = (_curves(runs, key, **cell) for key in ("returns", "seconds"))
                steps = np.linspace(0, timesteps, returns.shape[1] + 1)[1:]
                _draw(axes, seconds.mean(axis=0) if by_time else steps, returns, *style)
    _save(figure, name, "Seconds, with building and compiling" if by_time else "Steps")


def _parity_rows(runs: Sequence[ledger.Run]) -> Iterable[Sequence[Any]]:
    yield "Algorithm", "Task", "Steps", "Seeds", "Final, old", "Final, here", "Mean, old", "Mean, here", "Seconds"
    for algorithm, budgets in parity.TIMESTEPS.items():
        for task, timesteps in budgets.items():
            cells = [{"library": x, "algorithm": algorithm, "task": task, "timesteps": timesteps} for x in _LIBRARIES]
            returns = [_curves(runs, "returns", **cell) for cell in cells]
            scores = [*map(_final, returns), *(np.nanmean(curves, axis=1) for curves in returns)]
            seconds = " / ".join(f"{np.median(_curves(runs, 'seconds', **cell)[:, -1]):.0f}" for cell in cells)
            yield algorithm, task, f"{timesteps:,}", _seeds(returns), *map(_spread, scores), seconds


def _compared_advantages() -> dict[tuple[str, str], list[np.ndarray]]:
    """By settings and task, the curves with the switch off and on, seed by seed, if there are at least two seeds."""
    runs = sorted(_paired(ppo2_mujoco.LEDGER), key=lambda run: run["seed"])
    found = {}
    for settings, task in ppo2_mujoco.CELLS:
        cell = {"settings": settings, "task": task, "timesteps": ppo2_mujoco.TIMESTEPS}
        found[settings, task] = [_curves(runs, "returns", recompute=on, **cell) for on in _SWITCH]
    return {cell: arms for cell, arms in found.items() if len(arms[0]) > 1}


def _plot_advantages() -> None:
    cells = _compared_advantages()
    rows = math.ceil(len(cells) / 2)
    figure = Figure((10, 3 * rows), layout="constrained")
    for number, ((settings, task), arms) in enumerate(cells.items(), 1):
        axes = figure.add_subplot(rows, 2, number)
        axes.set_title(f"{task}, {settings}", fontsize="medium")
        for returns, style in zip(arms, _SWITCH.values(), strict=True):
            steps, complete = np.linspace(0, ppo2_mujoco.TIMESTEPS, returns.shape[1] + 1)[1:], ~np.isnan(returns).any(0)
            _draw(axes, steps[complete], returns[:, complete], *style)
    _save(figure, "advantages.png", "Steps")


def _advantages_rows() -> Iterable[Sequence[Any]]:
    yield "Task", "Settings", "Seeds", "Final, off", "Final, on", "Gain", "95% interval"
    for (settings, task), arms in _compared_advantages().items():
        off, on = (np.array([curve[~np.isnan(curve)][-_LAST:].mean() for curve in arm]) for arm in arms)
        interval = "{:+,.0f} to {:+,.0f}".format(*stats.ttest_ind(on, off, equal_var=False).confidence_interval())
        yield task, settings, len(on), _spread(off), _spread(on), f"{on.mean() - off.mean():+,.0f}", interval


def _tuned_rows(runs: Sequence[ledger.Run]) -> Iterable[Sequence[Any]]:
    yield "Task", "Seeds", "Final evaluation", "RL Zoo 3, v3", "Tianshou's best, v3"
    for task, published in zip(ppo2_mujoco.TASKS, _PUBLISHED, strict=True):
        scores = _curves(runs, "score", timesteps=ppo2_mujoco.TIMESTEPS, **ppo2_mujoco.as_tuned(task))
        if len(scores) > 1:
            yield task, len(scores), _spread(scores), *(f"{x:,}" for x in published)


def _presets_rows(runs: Sequence[ledger.Run]) -> Iterable[Sequence[Any]]:
    yield "Algorithm", *presets.TASKS
    scores = {(x["algorithm"], x["task"]): _curves(runs, "score", **x) for x in presets.cells()}
    for algorithm in presets.ALGORITHMS:
        yield algorithm, *(", ".join(f"{x:,.0f}" for x in scores.get((algorithm, task), ())) for task in presets.TASKS)


def _peers_rows(runs: Sequence[ledger.Run]) -> Iterable[Sequence[Any]]:
    yield "Task", "Algorithm", "Library", "Seeds", "Final evaluation", "Reached the goal", "Seconds to it", "In all"
    cells = itertools.product(soft_peers.TIMESTEPS.items(), soft_peers.ALGORITHMS, soft_peers.LIBRARIES.items())
    for (task, timesteps), algorithm, (library, name) in cells:
        cell = {"task": task, "timesteps": timesteps, "algorithm": algorithm, "library": library}
        scores, to_goal, seconds = (_curves(runs, key, **cell) for key in ("score", "seconds_to_goal", "seconds"))
        if len(scores) > 1:
            times = (f"{np.median(np.nan_to_num(x, nan=np.inf)):.0f}".replace("inf", "") for x in (to_goal, seconds))
            yield task, algorithm, name, len(scores), _spread(scores), np.isfinite(to_goal).sum(), *times


def _retraining_rows(runs: Sequence[ledger.Run]) -> Iterable[Sequence[Any]]:
    yield "Algorithm", "Seeds", "Trained", "A little more", "The same, continuing", "Half as much again", "Worst change"
    latest = {(run["algorithm"], run["library"]): np.array(run["skills"]) for run in runs}
    for algorithm in sorted(retraining.ALGORITHMS):
        arms = [latest.get((algorithm, library), np.zeros((0, 4))) for library in _LIBRARIES]
        seeds = _seeds(arms)
        means = (" / ".join(f"{x:.2f}" for x in pair) for pair in zip(*(x.mean(axis=0) for x in arms), strict=True))
        yield algorithm, seeds, *means, " / ".join(f"{(x[:, 1:] - x[:, :1]).min():+.2f}" for x in arms)


def _masks_rows(runs: Sequence[ledger.Run]) -> Iterable[Sequence[Any]]:
    yield "Algorithm", "Seeds", *(f"{masks_run.STAGE_STEPS * (x + 1):,} steps" for x in range(masks_run.STAGES))
    arms = [np.array([run["scores"] for run in runs if run["arm"] == arm]) for arm in masks.ARMS]
    for name, scores in zip(masks.ARMS.values(), arms, strict=True):
        yield name, _seeds(arms), *(_spread(column, 1) for column in scores.T)


def with_tables(page: str) -> str:
    """The page, with the table under each study's marker made anew."""
    studies = {
        parity.LEDGER.name: _parity_rows(_paired(parity.LEDGER)),
        retraining.LEDGER.name: _retraining_rows(ledger.read(retraining.LEDGER)),
        masks.LEDGER.name: _masks_rows(ledger.read(masks.LEDGER)),
        f"{ppo2_mujoco.LEDGER.name}: tuned": _tuned_rows(ledger.read(ppo2_mujoco.LEDGER)),
        f"{ppo2_mujoco.LEDGER.name}: advantages": _advantages_rows(),
        presets.LEDGER.name: _presets_rows(sorted(ledger.read(presets.LEDGER), key=lambda run: run["seed"])),
        soft_peers.LEDGER.name: _peers_rows(ledger.read(soft_peers.LEDGER)),
    }
    for source, (head, *body) in studies.items():
        rule = ["---" if name in ("Algorithm", "Task", "Settings", "Library") else "--:" for name in head]
        table = "".join(f"| {' | '.join(map(str, row))} |\n" for row in (head, rule, *body)) if body else _NO_RUNS
        marker = f"<!-- made from {source} -->\n\n"
        page = re.sub(rf"{re.escape(marker)}(.+\n)+", marker + table, page)
    return page


def main() -> None:
    """Write the plots and the tables."""
    _PAGE.write_text(with_tables(_PAGE.read_text(encoding="utf-8")), encoding="utf-8")
    runs = _paired(parity.LEDGER)
    _plot_parity(runs, list(parity.TIMESTEPS), False, "parity-steps.png")
    _plot_parity(runs, list(parity.TIMESTEPS), True, "parity-time.png")
    _plot_parity(runs, ["PPO2"], True, "ppo2-time.png")
    _plot_advantages()


if __name__ == "__main__":
    main()
