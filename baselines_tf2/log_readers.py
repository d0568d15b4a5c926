"""Read the logger's files back as data frames."""

import glob
import json
import os
import re
from typing import TYPE_CHECKING, Any

from baselines_tf2.common.tensorboard import read_scalars
from baselines_tf2.log_formats import FORMULA_START, PathLike

if TYPE_CHECKING:
    import pandas as pd


def read_json(fname: PathLike) -> "pd.DataFrame":
    """The rows of a ``progress.json``."""
    import pandas as pd

    with open(fname, encoding="utf-8-sig") as file:
        return pd.DataFrame([json.loads(line) for line in file if line.strip()])


def _unescape(cell: Any) -> Any:
    return cell[1:] if isinstance(cell, str) and re.match("'" + FORMULA_START, cell) else cell


def read_csv(fname: PathLike) -> "pd.DataFrame":
    """The rows of a ``progress.csv``, or of a monitor file."""
    import pandas as pd

    with open(fname, encoding="utf-8-sig") as file:
        first_line = file.readline()
    if not first_line:
        return pd.DataFrame()
    return pd.read_csv(fname, skiprows=int(first_line.startswith("#{"))).map(_unescape).rename(columns=_unescape)


def read_tb(path: PathLike) -> "pd.DataFrame":
    """The scalars of an event file, or of a folder of them: a column per tag, with step ``n`` in row ``n - 1``."""
    import pandas as pd

    files = sorted(glob.glob(os.path.join(glob.escape(os.fspath(path)), "events.*"))) if os.path.isdir(path) else [path]
    if not files or not os.path.exists(path):
        raise FileNotFoundError(f"No TensorBoard event file at {path}: give one, or the folder of a single run")
    columns: dict[str, dict[int, float]] = {}
    for file in files:
        for tag, step, value in read_scalars(file):
            columns.setdefault(tag, {})[step - 1] = value
    n_rows = max((max(rows) + 1 for rows in columns.values()), default=0)
    return pd.DataFrame(columns, index=range(n_rows), columns=sorted(columns))
