"""The global logger: collect values with :func:`logkv`, and write them as one row with :func:`dumpkvs`."""

import contextlib
import copy
import datetime
import os
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Optional, Union

from baselines_tf2._log_scopes import Scoped, own_values, scope
from baselines_tf2.engine import launcher
from baselines_tf2.reporting import metrics
from baselines_tf2.reporting.log_formats import (
    FORMATS,
    CSVOutputFormat,
    HumanOutputFormat,
    JSONOutputFormat,
    KVWriter,
    PathLike,
    SeqWriter,
    TensorBoardOutputFormat,
    make_output_format,
    valid_float_value,
)
from baselines_tf2.reporting.log_readers import read_csv, read_json, read_tb

__all__ = [
    "DEBUG", "INFO", "WARN", "ERROR", "DISABLED", "Logger", "ProfileKV", "ScopedConfigure", "SetVerbosity",
    "configure", "reset", "get_dir", "get_level", "set_level", "log", "debug", "info", "warn", "error", "profile",
    "logkv", "logkv_mean", "logkvs", "getkvs", "dumpkvs", "record_tabular", "dump_tabular",
]  # fmt: skip
__all__ += ["CSVOutputFormat", "HumanOutputFormat", "JSONOutputFormat", "TensorBoardOutputFormat", "KVWriter"]
__all__ += ["SeqWriter", "make_output_format", "valid_float_value", "read_csv", "read_json", "read_tb"]

DEBUG = 10
INFO = 20
WARN = 30
ERROR = 40
DISABLED = 50

_writing = threading.RLock()


class Logger:
    """Holds the row being collected, and hands rows and messages to its outputs.

    During ``learn``, the numbers that users add also go to the model's writers of metrics, at any level.

    :param folder: what :meth:`get_dir` reports.
    :param output_formats: :class:`KVWriter` and :class:`SeqWriter` objects.
    :param withheld: makes further outputs, for :meth:`open_withheld`.
    """

    DEFAULT: "Logger"
    CURRENT: "Logger"
    #: Messages below it are dropped.
    level: Any = Scoped("level")
    #: The row being collected, and how many samples each of its means has.
    name2val: Any = Scoped("name2val")
    name2cnt: Any = Scoped("name2cnt")
    _withheld: Callable[[], list[Any]] = list

    def __init__(
        self, folder: Optional[str], output_formats: list[Any], withheld: Callable[[], list[Any]] = list
    ) -> None:
        self.dir = folder
        self.output_formats = output_formats
        self._withheld = withheld
        self.level = INFO
        self.name2val, self.name2cnt = defaultdict(float), defaultdict(int)

    def open_withheld(self) -> None:
        """Give an MPI rank above 0 the outputs that rank 0 has, because it trains a model of its own."""
        withheld, self._withheld = self._withheld, list
        if more := withheld():  # a subclass that hands its rows on may have None for outputs
            self.output_formats = [*self.output_formats, *more]

    def logkv(self, key: str, val: Any) -> None:
        """Set a value of the current row."""
        self.name2val[key] = val
        if (stream := metrics.current()) is not None:
            stream.record({key: val})

    def logkv_mean(self, key: str, val: Any) -> None:
        """Add a sample to a value of the current row, which is the mean of its samples. None empties it."""
        if (stream := metrics.current()) is not None:
            stream.record_mean(key, val)
        if val is None:
            self.name2val[key], self.name2cnt[key] = None, 0
            return
        count = self.name2cnt[key] = self.name2cnt[key] + 1
        mean = self.name2val[key] if count > 1 else 0.0
        self.name2val[key] = mean * (1 - 1 / count) + val / count

    def dumpkvs(self) -> None:
        """Write the current row and start a new one, unless the level is ``DISABLED``."""
        if (stream := metrics.current()) is not None:
            stream.dump()
        if self.level == DISABLED:
            return
        with _writing:
            for output in self.output_formats:
                if isinstance(output, KVWriter):
                    output.writekvs(self.name2val)
        for collected in (self.name2val, self.name2cnt):
            collected.clear()

    def log(self, *args: Any, level: int = INFO) -> None:
        """Write a message, as ``print`` would, if ``level`` reaches the logger's."""
        if level >= self.level:
            self._do_log(args)

    def _do_log(self, args: Iterable[Any]) -> None:
        """Hand a message to the outputs. Subclasses replace this to send messages elsewhere."""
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


def _printing() -> list[Any]:
    return [HumanOutputFormat(sys.stdout)]


Logger.DEFAULT = Logger.CURRENT = Logger(None, [], _printing) if launcher.rank() else Logger(None, _printing())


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
    return [name for name in names if not (rank and chosen and name == "stdout")]


def configure(folder: Optional[PathLike] = None, format_strs: Union[str, Iterable[str], None] = None) -> None:
    """Replace the global logger.

    :param folder: for the files; by default ``$OPENAI_LOGDIR``, or else a new temporary folder.
    :param format_strs: names for :func:`make_output_format`; by default ``$OPENAI_LOG_FORMAT``, or else ``stdout``,
        ``log`` and ``csv``. Under MPI the default of ranks above 0 is ``$OPENAI_LOG_FORMAT_MPI``, or else nothing
        until they train a model of their own. Their files carry the rank in their names.
    """
    rank = launcher.rank()
    format_strs = format_strs if format_strs is None or isinstance(format_strs, str) else list(format_strs)
    names = _format_names(format_strs, rank)
    settled = format_strs is None and "OPENAI_LOG_FORMAT_MPI" in os.environ
    withheld = [] if settled else [name for name in _format_names(format_strs, 0) if name not in names]
    if folder is None:
        folder = os.environ.get("OPENAI_LOGDIR")
    if folder is None:
        folder = os.path.join(tempfile.gettempdir(), f"openai-{datetime.datetime.now():%Y-%m-%d-%H-%M-%S-%f}")
    path = os.path.expanduser(folder) or os.curdir
    os.makedirs(path, exist_ok=True)

    def outputs(chosen: list[str]) -> list[Any]:
        # An unknown name must fail before any file is opened, which empties it.
        made = {x: make_output_format(x, path, launcher.suffix()) for x in sorted(chosen, key=FORMATS.__contains__)}
        return [made[name] for name in chosen]

    Logger.CURRENT = Logger(path, outputs(names), lambda: outputs(withheld))
    info("Logging to", path)


def reset() -> None:
    """Close the configured logger, and go back to the default one, which only prints."""
    configured, Logger.CURRENT = Logger.CURRENT, Logger.DEFAULT
    if configured is not Logger.DEFAULT:
        configured.close()
        info("Reset logger")


class ScopedConfigure:
    """:func:`configure` for the length of a ``with`` block."""

    prevlogger: Optional[Logger] = None

    def __init__(self, folder: Optional[PathLike] = None, format_strs: Union[str, Iterable[str], None] = None) -> None:
        self.dir = folder
        self.format_strs = format_strs
        self._outer: list[Optional[Logger]] = []

    def __enter__(self) -> None:
        outer = Logger.CURRENT
        configure(self.dir, self.format_strs)
        self._outer.append(self.prevlogger)
        self.prevlogger = outer

    def __exit__(self, *exc_info: Any) -> None:
        inner, Logger.CURRENT = Logger.CURRENT, self.prevlogger or Logger.DEFAULT
        self.prevlogger = self._outer.pop() if self._outer else None
        inner.close()


class SetVerbosity:
    """Silence the global logger for the length of a ``with`` block, if ``verbose`` is 0. Other threads log on.

    Within the block, a thread other than the main one also collects rows of its own.
    """

    def __init__(self, verbose: int = 0) -> None:
        self.verbose = verbose
        self._restore = contextlib.ExitStack()

    def __enter__(self) -> None:
        values: dict[str, Any] = {"level": DISABLED} if self.verbose <= 0 else {}
        if threading.current_thread() is not threading.main_thread() and "name2val" not in own_values(Logger.CURRENT):
            values |= {"name2val": defaultdict(float), "name2cnt": defaultdict(int)}
        self._restore.enter_context(scope(Logger.CURRENT, values))

    def __exit__(self, *exc_info: Any) -> None:
        self._restore.close()


class ProfileKV(contextlib.ContextDecorator):
    """Add the seconds spent in a ``with`` block to the value ``wait_<name>`` of the current row."""

    start_time = 0.0

    def __init__(self, name: str) -> None:
        self.name = f"wait_{name}"

    def _recreate_cm(self) -> "ProfileKV":
        """Each call of a decorated function has a start of its own, so that the function may call itself."""
        return copy.copy(self)

    def __enter__(self) -> None:
        self.start_time = time.time()

    def __exit__(self, *exc_info: Any) -> None:
        getkvs()[self.name] += time.time() - self.start_time


def profile(name: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A decorator that times each call as :class:`ProfileKV` does."""
    return ProfileKV(name)
