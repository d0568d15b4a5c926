"""Reading monitor files, also after a crash, an editor or a spreadsheet has had them."""

import functools
import glob
import io
import os
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any, Optional

from baselines_tf2.bench.monitor_files import EXT, PathLike
from baselines_tf2.bench.untouched import Untouched, read_untouched
from baselines_tf2.reporting.tables.frames import to_frame
from baselines_tf2.reporting.tables.json_lines import read_objects
from baselines_tf2.reporting.tables.layout import Table, find_table, read_lines

_REQUIRED = ("r", "l", "t")
# A spreadsheet splits the line of JSON into cells and doubles its quotes.
_START_TIME = re.compile(r"""\{.*t_start["'\s]*:\s*(\d+(?:\.\d+)?)""")
_REMEDY = "Give a folder or a file that Monitor wrote, named *monitor.csv."
_OTHER_LOGS = (
    "For other records, use logger.read_csv on progress.csv, logger.read_json on progress.json, and numpy.load on "
    "evaluations.npz."
)


class LoadMonitorResultsError(Exception):
    """There are no monitor files, or one cannot be understood."""


def get_monitor_files(path: PathLike) -> list[str]:
    """The monitor files in a folder."""
    return _find(path, EXT)


def _find(folder: PathLike, ending: str) -> list[str]:
    files = glob.glob(os.path.join(glob.escape(os.fspath(folder)), "*"))
    # Excel's lock files start with ~$.
    return sorted(x for x in files if x.lower().endswith(ending) and not os.path.basename(x).startswith("~$"))


def load_results(path: PathLike) -> Any:
    """Read a folder's monitor files, or one file, into a pandas ``DataFrame``, in the order that episodes ended.

    Its columns are ``index`` (the episode's number in its file), ``r``, ``l``, ``t`` (seconds since the earliest
    Monitor was made) and any recorded keywords. A further call parses only the episodes that have ended since.
    """
    import pandas as pd  # Slow to import, and workers only write.

    files = [os.fspath(path)] if os.path.isfile(path) else get_monitor_files(path) + _find(path, "monitor.json")
    if not files:
        others = f" {_OTHER_LOGS}" if any(_find(path, x) for x in ("progress.csv", "progress.json", ".npz")) else ""
        raise LoadMonitorResultsError(
            f"There is no file named *{EXT} in {path}. Give the folder that Monitor wrote to.{others}"
        )
    known = _known_files(os.path.abspath(path))
    tables = [_read_file(file, known) for file in files]
    first = min((start for start, _ in tables if start is not None), default=0.0)
    frames = []
    for file, (start, frame) in zip(files, tables, strict=True):
        if start is None and len(frame) and len(files) > 1:
            warnings.warn(f"{file} has lost its #t_start line, so it is taken to start with the others.", stacklevel=2)
        frames.append(frame.assign(t=frame["t"] + (0.0 if start is None else start - first)))
    return pd.concat([frame for frame in frames if len(frame)] or frames).sort_values("t", kind="stable").reset_index()


@functools.lru_cache(maxsize=4)
def _known_files(path: str) -> dict[str, Optional[Untouched]]:
    """What has been read from each of the latest few folders, since a callback reads the same again and again."""
    return {}


def _read_file(file: str, known: dict[str, Optional[Untouched]]) -> tuple[Optional[float], Any]:
    """When the file's Monitor was made, if the file still says so, and its episodes."""
    contents = Path(file).read_bytes()
    untouched = known[file] = read_untouched(contents, known.get(file))
    if untouched is not None:
        return untouched.start, untouched.episodes
    try:
        if zipfile.is_zipfile(file):
            raise ValueError(f"it is an archive or a workbook, not a table in text. {_REMEDY} {_OTHER_LOGS}")
        lines = read_lines(io.BytesIO(contents))
        frame = _from_json(lines) if file.lower().endswith(".json") else _from_csv(lines, file)
    except ValueError as error:
        raise LoadMonitorResultsError(f"{file}: {error}") from error
    return next((float(start[1]) for start in map(_START_TIME.search, lines) if start), None), frame


def _no_episodes(names: Any) -> ValueError:
    return ValueError(f"it has {', '.join(names)}, but episodes have r, l and t. {_REMEDY} {_OTHER_LOGS}")


def _from_json(lines: list[str]) -> Any:
    """OpenAI's first format: a line of JSON for each episode."""
    import pandas as pd

    episodes = [row for row in read_objects(lines) if "t_start" not in row]
    for episode in episodes:
        if not episode.keys() >= set(_REQUIRED):
            raise _no_episodes(episode)
    return pd.DataFrame(episodes, columns=None if episodes else _REQUIRED)


def _from_csv(lines: list[str], file: str) -> Any:
    try:
        table = find_table(lines, _REQUIRED) or Table(",", list(_REQUIRED), [])
    except ValueError:
        other = find_table(lines)
        if other is not None and not set(_REQUIRED) <= {name.lower() for name in other.names}:
            raise _no_episodes(other.names) from None
        raise
    if table.open_ended and _lacks_digits([row.cells[table.names.index("t")] for row in table.rows[-3:]]):
        table.rows.pop()
    return to_frame(table, file, _REQUIRED, counts=("l",)).filter(regex="^(?!Unnamed: )")


def _lacks_digits(latest: list[str]) -> bool:
    """Whether the last of these times was still being written: it is empty, or is the first to go backwards."""
    try:
        *earlier, last = map(float, latest)
    except ValueError:
        return not any(latest[-1:])
    return bool(earlier) and last < earlier[-1] and earlier == sorted(earlier) and "." not in latest[-1][:-1]
