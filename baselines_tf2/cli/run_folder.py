"""What ``train`` keeps in its folder: the settings, the latest checkpoint, and the episodes."""

import collections
import itertools
import re
import time
from pathlib import Path
from typing import Any, Optional

import yaml

from baselines_tf2.bench.results import get_monitor_files, load_results
from baselines_tf2.cli.agents import CONFIG, MODEL
from baselines_tf2.cli.settings import Settings
from baselines_tf2.common.callback_base import BaseCallback
from baselines_tf2.storage.paths import writing

_SECONDS_BETWEEN_CHECKPOINTS = 60
_MONITOR_NAME = re.compile(r"from-(\d+)-env-\d+\.")


def new_folder(settings: Settings) -> Path:
    """Create ``runs/ALGORITHM_ENV_N`` with the first number that is free."""
    stem = re.sub(r"[^\w.-]", "-", f"{settings['algorithm'].lower()}_{settings['env']}")
    Path("runs").mkdir(exist_ok=True)
    numbers = itertools.count(1)
    while True:
        folder = Path("runs", f"{stem}_{next(numbers)}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        return folder


def write_settings(folder: Path, settings: Settings) -> None:
    """Record all that a run was started with."""
    with writing(folder / CONFIG) as file:
        yaml.safe_dump(settings, file, encoding="utf-8", allow_unicode=True, sort_keys=False)


def monitor_prefix(folder: Path, steps_done: int) -> str:
    """How the paths of the monitor files start, for the stretch of training that begins at this step."""
    return str(folder.absolute() / f"from-{steps_done}-env-")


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


class Checkpoints(BaseCallback):
    """Replaces the folder's model between an update and the next rollout, where no collected step is lost.

    :param interval: in timesteps. None means once a minute.
    """

    def __init__(self, folder: Path, interval: Optional[int]) -> None:
        super().__init__()
        self.file, self._interval = folder / MODEL, interval
        self._saved_at_step, self._saved_at_time = 0, 0.0

    def save(self) -> None:
        """Write all that resuming needs."""
        self.model.save(self.file, include_replay=True)
        self._note()

    def _note(self) -> None:
        self._saved_at_step, self._saved_at_time = self.model.num_timesteps, time.monotonic()

    def _on_training_start(self) -> None:
        if self.file.exists():
            self._note()
        else:
            self.save()

    def _on_rollout_start(self) -> None:
        if self._interval is None:
            due = time.monotonic() - self._saved_at_time >= _SECONDS_BETWEEN_CHECKPOINTS
        else:
            due = self.model.num_timesteps - self._saved_at_step >= self._interval
        if due:
            self.save()
