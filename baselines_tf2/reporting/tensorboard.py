"""TensorBoard event files, written as protocol buffers without running a TensorFlow op."""

import os
import re
import time
import uuid
from collections.abc import Iterator, Mapping
from typing import Any, Optional, Union

import numpy as np

from baselines_tf2.engine import forks, launcher

_HISTOGRAM_BUCKETS = 30
_URL = re.compile(r"[A-Za-z][\w+.-]+://")


def _tensorflow() -> Any:
    from baselines_tf2.engine.backend import tf

    return tf


def _open_folder(folder: str) -> list[str]:
    """Create a folder if need be, and list it. TensorFlow's file systems serve a URL."""
    if not _URL.match(folder):
        os.makedirs(folder, exist_ok=True)
        return os.listdir(folder)
    tf = _tensorflow()
    try:
        tf.io.gfile.makedirs(folder)
        return [entry.rstrip("/") for entry in tf.io.gfile.listdir(folder)]
    except tf.errors.OpError as error:
        raise OSError(
            f"TensorFlow cannot write to {folder}: {error.message}. Check the URL and your access to it, import the "
            "package that adds its file system to TensorFlow, or give a local folder."
        ) from error


class EventWriter:
    """A new event file in ``logdir``, with the methods of TF1's ``FileWriter``. Each event is flushed at once."""

    def __init__(self, logdir: Union[str, os.PathLike]) -> None:
        self._logdir = os.fsdecode(logdir)
        self._event_type = _tensorflow().compat.v1.Event
        self._records: Optional[Any] = None
        self.reopen()

    def reopen(self) -> None:
        """Start another file if this one is closed."""
        if self._records is not None:
            return
        _open_folder(self._logdir)
        # TensorBoard reads a run's files in the order of their names.
        name = f"events.out.tfevents.{time.time():.6f}.{uuid.uuid4().hex[:8]}"
        self._records = _tensorflow().io.TFRecordWriter(os.path.join(self._logdir, name))
        self.add_event(self._event_type(wall_time=time.time(), file_version="brain.Event:2"))

    def _new_event(self, step: Optional[int]) -> Any:
        return self._event_type(wall_time=time.time(), step=0 if step is None else int(step))

    def add_event(self, event: Any) -> None:
        """Write an ``Event`` proto. A callback may keep the writer after ``learn``: a closed one starts a new file."""
        self.reopen()
        self._records.write(event.SerializeToString())
        self._records.flush()

    def add_summary(self, summary: Any, global_step: Optional[int] = None) -> None:
        """Write a ``tf.compat.v1.Summary`` proto, or its serialized bytes."""
        if not isinstance(summary, bytes) and not hasattr(summary, "SerializeToString"):
            raise TypeError(
                f"add_summary takes a tf.compat.v1.Summary or its bytes, not {type(summary).__name__}. "
                "For plain numbers, call add_scalars({tag: value}, step)."
            )
        event = self._new_event(global_step)
        event.summary.ParseFromString(summary if isinstance(summary, bytes) else summary.SerializeToString())
        self.add_event(event)

    def add_scalars(self, values: Mapping[str, float], step: int) -> None:
        """Write one number per tag."""
        event = self._new_event(step)
        for tag, value in values.items():
            event.summary.value.add(tag=tag, simple_value=float(value))
        self.add_event(event)

    def add_histogram(self, tag: str, array: Any, step: int) -> None:
        """Write the distribution of an array's finite elements, if it has any."""
        samples = np.asarray(array, np.float64)
        samples = samples[np.isfinite(samples)]
        if not samples.size:
            return
        edges = np.unique(np.linspace(samples.min(), samples.max(), _HISTOGRAM_BUCKETS + 1)[1:])
        event = self._new_event(step)
        histogram = event.summary.value.add(tag=tag).histo
        histogram.min, histogram.max, histogram.num = samples.min(), samples.max(), samples.size
        histogram.sum, histogram.sum_squares = samples.sum(), np.square(samples).sum()
        histogram.bucket_limit.extend(edges.tolist())
        histogram.bucket.extend(np.bincount(np.searchsorted(edges, samples), minlength=len(edges)).tolist())
        self.add_event(event)

    def add_graph(self, graph: Any, global_step: Optional[int] = None) -> None:
        """Write a ``tf.Graph``, for TensorBoard's graph view."""
        event = self._new_event(global_step)
        event.graph_def = graph.as_graph_def(add_shapes=True).SerializeToString()
        self.add_event(event)

    def get_logdir(self) -> str:
        """The run's folder."""
        return self._logdir

    def flush(self) -> None:
        """Hand everything written so far to the operating system."""
        if self._records is not None:
            self._records.flush()

    def close(self) -> None:
        """Finish the file."""
        if self._records is not None:
            self._records.close()
            self._records = None

    def __enter__(self) -> "EventWriter":
        return self

    def __exit__(self, *exc_info: Any) -> None:
        self.close()


def read_scalars(path: Union[str, os.PathLike]) -> Iterator[tuple[str, int, float]]:
    """The tag, step and value of each scalar in an event file."""
    forks.refuse_if_stranded()
    tf = _tensorflow()
    for record in tf.data.TFRecordDataset(os.fspath(path)).as_numpy_iterator():
        event = tf.compat.v1.Event.FromString(record)
        for value in event.summary.value:
            if value.HasField("simple_value"):
                yield value.tag, event.step, value.simple_value


class TensorboardWriter:
    """A context manager that gives the :class:`EventWriter` of the run ``<tensorboard_log_path>/<tb_log_name>_<n>``.

    The path may be a URL that TensorFlow can write to. It gives None if the path is None.
    MPI ranks above 0 add their rank to the name.

    :param graph: a ``tf.Graph`` to record, or None.
    :param new_tb_log: start run ``n + 1`` rather than continue the latest one.
    """

    def __init__(
        self,
        graph: Optional[Any],
        tensorboard_log_path: Union[str, os.PathLike, None],
        tb_log_name: str,
        new_tb_log: bool = True,
    ) -> None:
        self.graph = graph
        self.tensorboard_log_path = tensorboard_log_path
        self.tb_log_name = tb_log_name
        self.new_tb_log = new_tb_log
        self.writer: Optional[EventWriter] = None

    def _run_folder(self, root: Union[str, os.PathLike]) -> str:
        parent, name = os.path.split(os.path.join(os.path.expanduser(root), f"{self.tb_log_name}{launcher.suffix()}_"))
        matches = (re.fullmatch(re.escape(name) + "([0-9]+)", entry) for entry in _open_folder(parent or os.curdir))
        number = max((int(match[1]) for match in matches if match), default=0)
        if number and not self.new_tb_log:
            return os.path.join(parent, f"{name}{number}")
        if _URL.match(parent):  # which offers no way to claim a name
            return os.path.join(parent, f"{name}{number + 1}")
        while True:  # runs that start together must not claim the same number
            number += 1
            folder = os.path.join(parent, f"{name}{number}")
            try:
                os.mkdir(folder)
            except FileExistsError:
                continue
            return folder

    def __enter__(self) -> Optional[EventWriter]:
        if self.tensorboard_log_path is None:
            return None
        self.writer = EventWriter(self._run_folder(self.tensorboard_log_path))
        if self.graph is not None:
            self.writer.add_graph(self.graph)
        return self.writer

    def __exit__(self, *exc_info: Any) -> None:
        if self.writer is not None:
            self.writer.close()
