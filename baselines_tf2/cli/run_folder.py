"""What ``train`` keeps in its folder: the settings and the latest checkpoint."""

import itertools
import math
import re
import time
from pathlib import Path
from typing import Optional

from baselines_tf2.cli.agents import MODEL
from baselines_tf2.cli.settings import Settings
from baselines_tf2.cli.signals import StopSignals
from baselines_tf2.engine import launcher
from baselines_tf2.reporting.callback_base import BaseCallback

_SECONDS_BETWEEN_CHECKPOINTS = 60


def task_name(settings: Settings) -> str:
    """``ALGORITHM_ENV``, as the name of a folder."""
    return re.sub(r"[^\w.-]", "-", f"{settings['algorithm'].lower()}_{settings['env']}")


def new_folder(settings: Settings) -> Path:
    """Create ``runs/ALGORITHM_ENV_N`` with the first number that is free."""
    stem = task_name(settings)
    Path("runs").mkdir(exist_ok=True)
    numbers = itertools.count(1)
    while True:
        folder = Path("runs", f"{stem}_{next(numbers)}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        return folder


class Checkpoints(BaseCallback):
    """Replaces the folder's model between an update and the next rollout, where no collected step is lost.

    :param interval: in timesteps. None means once a minute.
    :param stop: once it is requested, the next step is the last, and ``stopped`` is set.
    """

    def __init__(self, folder: Path, interval: Optional[int], stop: StopSignals) -> None:
        super().__init__()
        self.file, self._interval = folder / MODEL, interval
        self._stop, self.stopped = stop, False
        self._saved_at_step, self._saved_at_time = 0, 0.0

    def save(self, include_replay: bool = True) -> None:
        """Write all that resuming needs. Under ``mpirun`` the first process does, for all."""
        if not launcher.rank():
            self.model.save(self.file, include_replay=include_replay)
        self._note()

    def save_if_behind(self) -> bool:
        """Save if any step was taken since the last save, and say whether one was."""
        behind = self.n_calls > 0 and self.model.num_timesteps != self._saved_at_step
        if behind:
            self.save()
        return behind

    def _note(self) -> None:
        self._saved_at_step, self._saved_at_time = self.model.num_timesteps, time.monotonic()

    def _on_training_start(self) -> None:
        if self.file.exists():
            self._note()
        else:
            self.save()

    def steps_until_due(self) -> float:
        return 1 if self._stop.requested else math.inf

    def _on_step(self) -> bool:
        self.stopped = self._stop.requested
        return not self.stopped

    def _on_rollout_start(self) -> None:
        if self._interval is None:
            due = time.monotonic() - self._saved_at_time >= _SECONDS_BETWEEN_CHECKPOINTS
        else:
            due = self.model.num_timesteps - self._saved_at_step >= self._interval
        if due:
            self.save()
