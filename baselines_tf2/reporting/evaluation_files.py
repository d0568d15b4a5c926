"""The files of an EvalCallback, and what becomes of those that an earlier one left in their place."""

import contextlib
import io
import itertools
import json
import os
import warnings
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Optional

import numpy as np

from baselines_tf2.storage.paths import writing

_COLUMNS = ("timesteps", "results", "ep_lengths")
_DAMAGE = (OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile)


class EvaluationFiles:
    """Writes ``evaluations.npz`` and ``best_model.zip``. What it cannot carry on, it renames with a warning.

    :param continues: whether the model was trained before, so that earlier files are taken to be of the same run.
    """

    def __init__(self, continues: bool) -> None:
        self._continues = continues
        # For each path that has been looked at, what an earlier callback left there.
        self._earlier_rows: dict[Path, Sequence[list[Any]]] = {}
        self._earlier_score: dict[Path, float] = {}
        self._best_logged: Optional[float] = None

    def write_log(self, path: str, *columns: Sequence[Any]) -> None:
        """Replace the log by its earlier rows and these timesteps, returns and lengths."""
        file = Path(path.removesuffix(".npz") + ".npz").expanduser()
        if file not in self._earlier_rows:
            rows = read_log(file) if self._continues else None
            if rows is None:
                set_aside(file)
            self._earlier_rows[file] = rows = rows or [[] for _ in _COLUMNS]
            self._best_logged = max((np.nanmean(row) for row in rows[1] if not np.isnan(row).all()), default=None)
        timesteps, *tables = ([*old, *new] for old, new in zip(self._earlier_rows[file], columns, strict=True))
        with writing(file) as stream:
            np.savez(stream, **dict(zip(_COLUMNS, (timesteps, *map(_padded, tables)), strict=True)))

    def save_best(self, model: Any, path: str, score: float, may_keep: bool) -> Optional[float]:
        """Save the model, unless an earlier one there has a score that it does not beat. Then return that score.

        :param path: without the extension.
        :param may_keep: False if the caller relies on finding this model in the file.
        """
        file = Path(f"{path}.zip").expanduser()
        if file not in self._earlier_score:
            earlier = _read_score(file, self._best_logged) if self._continues and file.is_file() else None
            if earlier is None or (earlier >= score and not may_keep):
                set_aside(file)
                earlier = -np.inf
            self._earlier_score[file] = earlier
        if score <= self._earlier_score[file]:
            return self._earlier_score[file]
        model.save(path)
        self._earlier_score[file] = -np.inf
        _note_score(file, score)
        return None


def set_aside(file: Path) -> None:
    """Give a file of an earlier run, if there is one, a free name, with a warning."""
    if not file.is_file():
        return
    spare = next(x for x in (file.with_stem(f"{file.stem}.{n}") for n in itertools.count(1)) if not x.exists())
    os.rename(file, spare)
    warnings.warn(
        f"{file} is from an earlier run that this one cannot carry on, so it is now {spare.name}. Give each run a "
        "folder of its own.",
        stacklevel=4,
    )


def read_log(file: Path) -> Optional[list[list[Any]]]:
    """The timesteps, returns and lengths in an ``evaluations.npz``, if the file is whole and has nothing else."""
    with contextlib.suppress(*_DAMAGE), file.open("rb") as stream, np.load(stream) as log:
        timesteps, *tables = (log[name] for name in _COLUMNS)
        if len(log.files) == len(_COLUMNS):
            # Stable Baselines kept each return in an array of its own.
            return [timesteps.tolist(), *(list(table.reshape(len(timesteps), -1)) for table in tables)]
    return None


def _padded(rows: Sequence[Any]) -> np.ndarray:
    """One array, in which NaN follows the rows that have fewer episodes than others."""
    flat = [np.ravel(row).tolist() for row in rows]
    width = max(map(len, flat), default=0)
    return np.array([row + [np.nan] * (width - len(row)) for row in flat])


def _note_score(file: Path, score: float) -> None:
    """Put the score in the archive's comment, where it goes wherever the file goes."""
    if zipfile.is_zipfile(file):  # A model's save may have been replaced.
        contents = io.BytesIO(file.read_bytes())
        with zipfile.ZipFile(contents, "a") as archive:
            archive.comment = json.dumps({"mean_reward": score}).encode()
        with writing(file) as stream:
            stream.write(contents.getbuffer())


def _read_score(file: Path, default: Optional[float]) -> Optional[float]:
    """The noted score or else the default, if the file is whole."""
    with contextlib.suppress(*_DAMAGE), zipfile.ZipFile(file) as archive:
        return float(json.loads(archive.comment)["mean_reward"]) if archive.comment else default
    return None
