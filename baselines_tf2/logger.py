"""The global logger: collect values with :func:`logkv`, and write them as one row with :func:`dumpkvs`."""

import contextlib
import datetime
import os
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Optional, Union

from baselines_tf2.engine import launcher
from baselines_tf2.log_formats import (
    CSVOutputFormat,
    HumanOutputFormat,
    JSONOutputFormat,
    KVWriter,
    PathLike,
    SeqWriter,
    TensorBoardOutputFormat,
    check_format,
    make_output_format,
    valid_float_value,
)
from baselines_tf2.log_readers import read_csv, read_json, read_tb

__all__ = [
    *("DEBUG", "INFO", "WARN", "ERROR", "DISABLED", "Logger", "ProfileKV", "ScopedConfigure", "SetVerbosity"),
    *("configure", "reset", "get_dir", "get_level", "set_level", "log", "debug", "info", "warn", "error", "profile"),
    *("logkv", "logkv_mean", "logkvs", "getkvs", "dumpkvs", "record_tabular", "dump_tabular"),
]
__all__ += ["CSVOutputFormat", "HumanOutputFormat", "JSONOutputFormat", "TensorBoardOutputFormat", "KVWriter"]
__all__ += ["SeqWriter", "make_output_format", "valid_float_value", "read_csv", "read_json", "read_tb"]

DEBUG = 10
INFO = 20
WARN = 30
ERROR = 40
DISABLED = 50


class Logger:
    """Holds the row being collected, and hands rows and messages to its outputs.

    :param folder: what :meth:`get_dir` reports.
    :param output_formats: :class:`KVWriter` and :class:`SeqWriter` objects.
    """

    DEFAULT: "Logger"
    CURRENT: "Logger"

    def __init__(self, folder: Optional[str], output_formats: list[Any]) -> None:
        self.dir = folder
        self.output_formats = output_formats
        self.level = INFO
        self.name2val: dict[str, Any] = defaultdict(float)
        self.name2cnt: dict[str, int] = defaultdict(int)

    def logkv(self, key: str, val: Any) -> None:
        """Set a value of the current row."""
        self.name2val[key] = val

    def logkv_mean(self, key: str, val: Any) -> None:
        """Add a sample to a value of the current row, which is the mean of its samples. None empties it."""
        if val is None:
            self.name2val[key], self.name2cnt[key] = None, 0
            return
        count = self.name2cnt[key] = self.name2cnt[key] + 1
        mean = self.name2val[key] if count > 1 else 0.0
        self.name2val[key] = mean * (1 - 1 / count) + val / count

    def dumpkvs(self) -> None:
        """Write the current row and start a new one, unless the level is ``DISABLED``."""
        if self.level == DISABLED or not self.name2val:
            return
        for output in self.output_formats:
            if isinstance(output, KVWriter):
                output.writekvs(self.name2val)
        for collected in (self.name2val, self.name2cnt):
            collected.clear()

    def log(self, *args: Any, level: int = INFO) -> None:
        """Write a message, as ``print`` would, if ``level`` reaches the logger's."""
        if level < self.level:
            return
        for output in self.output_formats:
            if isinstance(output, SeqWriter):
                output.writeseq([str(arg) for arg in args])

    def set_level(self, level: int) -> None:
        """Drop messages below this level."""
        self.level = level

    def get_dir(self) -> Optional[str]:
        """The folder of the log files, if there is one."""
        return self.dir

    def close(self) -> None:
        """Close every output."""
        for output in self.output_formats:
            output.close()


Logger.DEFAULT = Logger.CURRENT = Logger(None, [] if launcher.rank() else [HumanOutputFormat(sys.stdout)])


def logkv(key: str, val: Any) -> None:
    """Set a value of the current row."""
    Logger.CURRENT.logkv(key, val)


def logkv_mean(key: str, val: Any) -> None:
    """Add a sample to a value of the current row, which is the mean of its samples."""
    Logger.CURRENT.logkv_mean(key, val)


def logkvs(key_values: Mapping[str, Any]) -> None:
    """Set several values of the current row."""
    for item in key_values.items():
        logkv(*item)


def dumpkvs() -> None:
    """Write the current row and start a new one."""
    Logger.CURRENT.dumpkvs()


def getkvs() -> dict[str, Any]:
    """The row being collected."""
    return Logger.CURRENT.name2val


record_tabular = logkv
dump_tabular = dumpkvs


def log(*args: Any, level: int = INFO) -> None:
    """Write a message to the text outputs."""
    Logger.CURRENT.log(*args, level=level)


def debug(*args: Any) -> None:
    """Write a message at level ``DEBUG``."""
    log(*args, level=DEBUG)


def info(*args: Any) -> None:
    """Write a message at level ``INFO``."""
    log(*args, level=INFO)


def warn(*args: Any) -> None:
    """Write a message at level ``WARN``."""
    log(*args, level=WARN)


def error(*args: Any) -> None:
    """Write a message at level ``ERROR``."""
    log(*args, level=ERROR)


def set_level(level: int) -> None:
    """Drop messages below this level; ``DISABLED`` drops rows too."""
    Logger.CURRENT.set_level(level)


def get_level() -> int:
    """The level below which messages are dropped."""
    return Logger.CURRENT.level


def get_dir() -> Optional[str]:
    """The folder of the log files; None until :func:`configure` is called."""
    return Logger.CURRENT.get_dir()


def _format_names(format_strs: Union[str, Iterable[str], None], rank: int) -> list[str]:
    chosen = format_strs is not None
    if format_strs is None:
        variable, default = ("OPENAI_LOG_FORMAT_MPI", "") if rank else ("OPENAI_LOG_FORMAT", "stdout,log,csv")
        format_strs = os.environ.get(variable, default)
    names = format_strs.split(",") if isinstance(format_strs, str) else format_strs
    names = list(dict.fromkeys(name.strip() for name in names if name and name.strip()))
    for name in names:  # before any is opened, since opening one empties its file
        check_format(name)
    return [name for name in names if not (rank and chosen and name == "stdout")]


def configure(folder: Optional[PathLike] = None, format_strs: Union[str, Iterable[str], None] = None) -> None:
    """Replace the global logger.

    :param folder: for the files; by default ``$OPENAI_LOGDIR``, or else a new temporary folder.
    :param format_strs: names for :func:`make_output_format`; by default ``$OPENAI_LOG_FORMAT``, or else ``stdout``,
        ``log`` and ``csv``. Under MPI the default of ranks above 0 is ``$OPENAI_LOG_FORMAT_MPI``, or else nothing,
        and their files carry the rank in their names.
    """
    rank = launcher.rank()
    names = _format_names(format_strs, rank)
    if folder is None:
        folder = os.environ.get("OPENAI_LOGDIR")
    if folder is None:
        folder = os.path.join(tempfile.gettempdir(), f"openai-{datetime.datetime.now():%Y-%m-%d-%H-%M-%S-%f}")
    path = os.path.expanduser(folder) or os.curdir
    os.makedirs(path, exist_ok=True)
    suffix = f"-rank{rank:03d}" if rank else ""
    Logger.CURRENT = Logger(path, [make_output_format(name, path, suffix) for name in names])
    info("Logging to", path)


def reset() -> None:
    """Close the configured logger, and go back to the default one, which only prints."""
    configured, Logger.CURRENT = Logger.CURRENT, Logger.DEFAULT
    if configured is not Logger.DEFAULT:
        configured.close()
        info("Reset logger")


class ScopedConfigure:
    """:func:`configure` for the length of a ``with`` block."""

    def __init__(self, folder: Optional[PathLike] = None, format_strs: Union[str, Iterable[str], None] = None) -> None:
        self.dir = folder
        self.format_strs = format_strs
        self._outer: list[Logger] = []

    def __enter__(self) -> None:
        outer = Logger.CURRENT
        configure(self.dir, self.format_strs)
        self._outer.append(outer)

    def __exit__(self, *exc_info: Any) -> None:
        inner, Logger.CURRENT = Logger.CURRENT, self._outer.pop()
        inner.close()


class SetVerbosity:
    """Silence the global logger for the length of a ``with`` block, if ``verbose`` is 0."""

    def __init__(self, verbose: int = 0) -> None:
        self.verbose = verbose
        self._restore = contextlib.ExitStack()

    def __enter__(self) -> None:
        if self.verbose <= 0:
            self._restore.callback(Logger.CURRENT.set_level, get_level())
            set_level(DISABLED)

    def __exit__(self, *exc_info: Any) -> None:
        self._restore.close()


class ProfileKV(contextlib.ContextDecorator):
    """Add the seconds spent in a ``with`` block to the value ``wait_<name>`` of the current row."""

    def __init__(self, name: str) -> None:
        self.name = f"wait_{name}"
        self._starts: list[float] = []

    def __enter__(self) -> None:
        self._starts.append(time.perf_counter())

    def __exit__(self, *exc_info: Any) -> None:
        getkvs()[self.name] += time.perf_counter() - self._starts.pop()


def profile(name: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A decorator that times each call as :class:`ProfileKV` does."""
    return ProfileKV(name)
