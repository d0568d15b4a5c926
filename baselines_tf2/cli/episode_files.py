"""The monitor files of a run: one set for each stretch of training between two resumptions."""

import collections
import itertools
import re
from pathlib import Path
from typing import Any

from baselines_tf2.bench.results import get_monitor_files, load_results
from baselines_tf2.engine import launcher

_MONITOR_NAME = re.compile(r"from-(\d+)(-rank\d+)?-env-\d+\.")


def monitor_prefix(folder: Path, steps_done: int) -> str:
    """How the paths of the monitor files start, for the stretch of training that begins at this step."""
    return str(folder.absolute() / f"from-{steps_done}{launcher.suffix()}-env-")


def read_episodes(path: Path) -> Any:
    """``load_results`` with a column ``step``, less the episodes that a resumed run took back by playing them again."""
    import pandas as pd

    stretches = collections.defaultdict(list)
    for file in get_monitor_files(path):
        match = _MONITOR_NAME.match(Path(file).name)
        stretches[int(match[1]) if match else None].append(file)
    if not stretches or None in stretches:
        return load_results(path).assign(step=lambda episodes: episodes["l"].cumsum())
    parts, seconds = [], 0.0
    for start, stop in itertools.pairwise([*sorted(stretches), float("inf")]):
        episodes = pd.concat(map(load_results, stretches[start]), ignore_index=True).sort_values("t", kind="stable")
        episodes = episodes.assign(step=start + episodes["l"].cumsum(), t=episodes["t"] + seconds)
        parts.append(episodes[episodes["step"] <= stop])
        seconds = max(parts[-1]["t"], default=seconds)
    return pd.concat(parts, ignore_index=True)
