"""Reading monitor files, also after a crash, an editor or a spreadsheet has had them."""

import csv
import glob
import io
import json
import os
import re
import warnings
from pathlib import Path
from typing import Any, Optional

from baselines_tf2.bench.monitor_files import EXT, FORMULA, PathLike

_REQUIRED = ("r", "l", "t")
_DECIMAL_COMMA = re.compile(r",(\d{1,2}|\d{4,})$|^-?0,|\.\d{3},")  # A comma that cannot separate thousands.
Row = tuple[int, list[str]]  # A line number and its cells.


class LoadMonitorResultsError(Exception):
    """There are no monitor files, or one cannot be understood."""


def get_monitor_files(path: PathLike) -> list[str]:
    """The monitor files in a folder."""
    return _find(path, f"*{EXT}")


def _find(folder: PathLike, pattern: str) -> list[str]:
    files = glob.glob(os.path.join(glob.escape(os.fspath(folder)), pattern))
    return sorted(file for file in files if not os.path.basename(file).startswith("~$"))  # Excel's lock files.


def load_results(path: PathLike) -> Any:
    """Read a folder's monitor files, or one file, into a pandas ``DataFrame``, in the order that episodes ended.

    Its columns are ``index`` (the episode's number in its file), ``r``, ``l``, ``t`` (seconds since the earliest
    Monitor was made) and any recorded keywords.
    """
    import pandas as pd  # Slow to import, and workers only write.

    files = [os.fspath(path)] if os.path.isfile(path) else get_monitor_files(path) + _find(path, "*monitor.json")
    if not files:
        raise LoadMonitorResultsError(
            f"There is no file named *{EXT} in {path}. Give the folder that Monitor wrote to."
        )
    tables = [_read_file(file) for file in files]
    first = min((start for start, _ in tables if start is not None), default=0.0)
    frames = []
    for file, (start, frame) in zip(files, tables, strict=True):
        if start is None and len(frame) and len(files) > 1:
            warnings.warn(f"{file} has lost its #t_start line, so it is taken to start with the others.", stacklevel=2)
        frames.append(frame.assign(t=frame["t"] + (0.0 if start is None else start - first)))
    return pd.concat([frame for frame in frames if len(frame)] or frames).sort_values("t", kind="stable").reset_index()


def _read_file(file: str) -> tuple[Optional[float], Any]:
    """When the file's Monitor was made, if the file still says so, and its episodes."""
    import pandas as pd

    try:
        text = Path(file).read_text(encoding="utf-8-sig")
        # A spreadsheet splits the line of JSON into cells and doubles its quotes.
        start = re.search(r"t_start[\"'\s]*:\s*(\d+(?:\.\d+)?)", text)
        if file.endswith(".json"):  # OpenAI's first format: a line of JSON for each episode.
            episodes = [json.loads(line) for line in text.splitlines()[1:] if line.strip()]
            frame = pd.DataFrame(episodes, columns=None if episodes else _REQUIRED)
        else:
            frame = _read_table(text)
    except UnicodeDecodeError as error:
        raise LoadMonitorResultsError(f"{file} is not UTF-8 text. Save it again as 'CSV UTF-8'.") from error
    except (ValueError, csv.Error) as error:
        raise LoadMonitorResultsError(f"{file}: {error}") from error
    return float(start[1]) if start else None, frame


def _read_table(text: str) -> Any:
    import pandas as pd

    delimiter, names, rows = _split(text)
    columns = [names.index(name) for name in _REQUIRED]
    if rows and not text.endswith("\n") and _is_cut_short(rows, names):
        rows.pop()
    for line, cells in rows:
        if len(cells) <= max(columns) or any(cells[len(names) :]):
            raise ValueError(f"line {line} does not match the columns {names}: {cells}. Correct or delete it.")
    commas = delimiter != "," and any(_DECIMAL_COMMA.search(cells[column]) for _, cells in rows for column in columns)
    decimal = "," if commas else "."
    kept = [column for column, name in enumerate(names) if name]
    clean = io.StringIO()
    padded = [names, *(cells + [""] * len(names) for _, cells in rows)]
    csv.writer(clean).writerows([_unmarked(cells[column]) for column in kept] for cells in padded)
    clean.seek(0)
    frame = pd.read_csv(clean, decimal=decimal, keep_default_na=False, na_values=["", "nan"], low_memory=False)
    for name, column in zip(_REQUIRED, columns, strict=True):
        numbers = [_number(name, line, cells[column], decimal) for line, cells in rows]
        frame[name] = pd.Series(numbers, dtype=int if name == "l" else float)
    return frame


def _split(text: str) -> tuple[str, list[str], list[Row]]:
    """The delimiter, the column names, and the rows under them that hold something."""
    lines = text.split("\n")
    for index, line in enumerate(lines):
        for delimiter in ",;\t|":
            names = [name.strip() for name in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
            names = [
                name.lower() if name.lower() in _REQUIRED and name.lower() not in names else name for name in names
            ]
            if set(_REQUIRED) <= set(names):
                reader = csv.reader(io.StringIO("\n".join(lines[index + 1 :])), delimiter=delimiter)
                rows = [(index + 1 + reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
                return delimiter, names, [row for row in rows if _is_episode(row[1], names)]
    *complete, last = lines
    if any(line.strip(',;" \t') and "t_start" not in line for line in complete) or re.match(r"-?\d", last):
        raise ValueError("no line names the columns r, l and t. Put the line 'r,l,t' back above the episodes.")
    return ",", list(_REQUIRED), []  # The Monitor has not yet written its second line.


def _is_episode(cells: list[str], names: list[str]) -> bool:
    """False for an empty row, and for the two header lines that come again where files were joined."""
    return any(cells) and cells != names and "t_start" not in cells[0]


def _is_cut_short(rows: list[Row], names: list[str]) -> bool:
    """Whether a last line with no line end was still being written: it lacks cells, or digits of its time."""
    cells, column = rows[-1][1], names.index("t")
    if len(cells) < len(names) or not cells[column]:
        return True
    try:
        times = [float(row[column]) for _, row in rows[-3:]]
    except (ValueError, IndexError):
        return False
    return (
        len(times) > 1 and times[-1] < times[-2] and times[:-1] == sorted(times[:-1]) and "." not in cells[column][:-1]
    )


def _unmarked(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _number(name: str, line: int, cell: str, decimal: str) -> float:
    text = cell.removeprefix("'").replace("\N{MINUS SIGN}", "-")
    other = "." if decimal == "," else ","
    # Alone, the other mark may be either: 1,234. In a length, or before the decimal mark, it separates thousands.
    if re.fullmatch(rf"-?\d{{1,3}}([{other}\s]\d{{3}})+([{decimal}]\d*)?", text) and (
        name == "l" or decimal in text or other not in text
    ):
        text = re.sub(rf"[{other}\s]", "", text)
    doubtful = other in text or (name == "l" and not re.fullmatch(r"\d+([.,]00?)?", text))
    try:
        if not doubtful:
            return float(text.replace(",", "."))
    except ValueError:
        pass
    raise ValueError(
        f"line {line} has {cell!r} in column {name}. Make it a plain number, with no thousands separator or unit, or "
        "delete the line."
    )
