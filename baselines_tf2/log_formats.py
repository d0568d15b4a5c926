"""Where the logger's rows and messages go: a text table, JSON lines, CSV or TensorBoard."""

import csv
import json
import os
import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any, Optional, TextIO, Union

import numpy as np

from baselines_tf2.common.tensorboard import EventWriter

PathLike = Union[str, os.PathLike]

_WIDEST_CELL = 23
# What makes a spreadsheet run a cell; a leading apostrophe keeps such a cell text.
FORMULA_START = r"'*[=+\-@\t\r]"


class KVWriter:
    """An output that takes rows of named values."""

    def writekvs(self, kvs: Mapping[str, Any]) -> None:
        """Write one row."""
        raise NotImplementedError(f"{type(self).__name__} must define writekvs")

    def close(self) -> None:
        """Release the file, if there is one."""


class SeqWriter:
    """An output that takes messages."""

    def writeseq(self, seq: Iterable[str]) -> None:
        """Write one message, given as its words."""
        raise NotImplementedError(f"{type(self).__name__} must define writeseq")

    def close(self) -> None:
        """Release the file, if there is one."""


def valid_float_value(value: Any) -> bool:
    """Whether ``float(value)`` works."""
    try:
        float(value)
    except (TypeError, ValueError):
        return False
    return True


def _plain(value: Any) -> Any:
    """NumPy values as Python's own; an array of one element counts as that element."""
    if isinstance(value, (np.ndarray, np.generic)):
        return value.item() if value.size == 1 else value.tolist()
    return value


def _table_cell(value: Any) -> str:
    text = format(value, "<8.3g") if isinstance(value, float) else str(value)
    return text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 3] + "..."


def _csv_cell(value: Any) -> str:
    text = "" if value is None else str(value)
    return "'" + text if re.match(FORMULA_START, text) and not valid_float_value(text) else text


class HumanOutputFormat(KVWriter, SeqWriter):
    """Rows as a table sorted by key, and messages as lines.

    :param filename_or_file: a path to create, or an open text stream, which is left open.
    """

    def __init__(self, filename_or_file: Union[PathLike, TextIO]) -> None:
        self.own_file = isinstance(filename_or_file, (str, os.PathLike))
        self._stream: Optional[Any] = None
        if self.own_file:
            self._stream = open(filename_or_file, "w", encoding="utf-8")  # noqa: SIM115
        elif not hasattr(filename_or_file, "write"):
            raise TypeError(f"Expected a path or an open text file, got {filename_or_file!r}")
        elif filename_or_file is not sys.stdout:
            self._stream = filename_or_file

    @property
    def file(self) -> TextIO:
        """The stream written to. Standard output is looked up each time, so that redirecting it works."""
        return sys.stdout if self._stream is None else self._stream

    def writekvs(self, kvs: Mapping[str, Any]) -> None:
        if not kvs:
            return
        rows = sorted((_table_cell(str(key)), _table_cell(value)) for key, value in kvs.items())
        left, right = (max(map(len, column)) for column in zip(*rows, strict=True))
        body = [f"| {key:<{left}} | {value:<{right}} |" for key, value in rows]
        rule = "-" * len(body[0])
        print("\n".join([rule, *body, rule]), file=self.file, flush=True)

    def writeseq(self, seq: Iterable[str]) -> None:
        print(*seq, file=self.file, flush=True)

    def close(self) -> None:
        if self.own_file:
            self.file.close()


class JSONOutputFormat(KVWriter):
    """One JSON object per line."""

    def __init__(self, filename: PathLike) -> None:
        self.file = open(filename, "w", encoding="utf-8")  # noqa: SIM115

    def writekvs(self, kvs: Mapping[str, Any]) -> None:
        def encode(value: Any) -> Any:
            plain = _plain(value)
            return str(value) if plain is value else plain

        print(json.dumps(dict(kvs), default=encode), file=self.file, flush=True)

    def close(self) -> None:
        self.file.close()


class CSVOutputFormat(KVWriter):
    """One CSV line per row. A key that first appears later gets a column that is empty in the earlier lines."""

    def __init__(self, filename: PathLike) -> None:
        self.file = open(filename, "w+", encoding="utf-8", newline="")  # noqa: SIM115
        self.keys: list[str] = []
        self._writer = csv.writer(self.file, lineterminator="\n")

    def writekvs(self, kvs: Mapping[str, Any]) -> None:
        new_keys = [key for key in kvs if key not in self.keys]
        if new_keys:
            self._add_columns(new_keys)
        self._writer.writerow(_csv_cell(kvs.get(key)) for key in self.keys)
        self.file.flush()

    def _add_columns(self, keys: list[str]) -> None:
        self.keys += keys
        self.file.seek(0)
        earlier = list(csv.reader(self.file))[1:]
        self.file.seek(0)
        self._writer.writerow(map(_csv_cell, self.keys))
        self._writer.writerows(row + [""] * len(keys) for row in earlier)
        self.file.truncate()

    def close(self) -> None:
        self.file.close()


class TensorBoardOutputFormat(KVWriter):
    """The numbers of each row as TensorBoard scalars; the step is the row's number, from 1."""

    def __init__(self, folder: PathLike) -> None:
        self.dir = folder
        self.step = 1
        self.writer = EventWriter(folder)

    def writekvs(self, kvs: Mapping[str, Any]) -> None:
        values = {str(key): _plain(value) for key, value in kvs.items()}
        self.writer.add_scalars({key: value for key, value in values.items() if valid_float_value(value)}, self.step)
        self.step += 1

    def close(self) -> None:
        self.writer.close()


def make_output_format(_format: str, ev_dir: PathLike, log_suffix: str = "") -> KVWriter:
    """Create an output by name.

    :param _format: ``stdout``, ``log``, ``json``, ``csv`` or ``tensorboard``.
    :param ev_dir: the folder for its file, created if need be.
    :param log_suffix: added to the file's name, before the extension.
    """
    files = {
        "log": (HumanOutputFormat, f"log{log_suffix}.txt"),
        "json": (JSONOutputFormat, f"progress{log_suffix}.json"),
        "csv": (CSVOutputFormat, f"progress{log_suffix}.csv"),
        "tensorboard": (TensorBoardOutputFormat, f"tb{log_suffix}"),
    }
    if _format == "stdout":
        return HumanOutputFormat(sys.stdout)
    check_format(_format)
    os.makedirs(ev_dir, exist_ok=True)
    output, name = files[_format]
    return output(os.path.join(ev_dir, name))


def check_format(name: str) -> None:
    """Raise ValueError unless :func:`make_output_format` knows this name."""
    known = ("stdout", "log", "json", "csv", "tensorboard")
    if name not in known:
        raise ValueError(f"Unknown log format {name!r}: choose from {', '.join(known)}")
