"""The stream of metrics: the numbers of one ``learn`` call, under keys that all algorithms share."""

import contextlib
import contextvars
import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Optional, Self

import numpy as np

#: The key of the timestep, for writers that keep it among the values.
STEP = "time/total_timesteps"
# The names that the old algorithms had for the same quantity.
_SYNONYMS = {
    "policy_loss": ("loss_pol_surr", "loss_policy", "actor_loss"),
    "value_loss": ("loss_vf_loss", "loss_q"),
    "entropy": ("policy_entropy", "loss_ent"),
    "approx_kl": ("approxkl", "loss_kl", "meankl"),
    "clip_fraction": ("clipfrac",),
    "explained_variance": ("ev_tdlam_before", "explained_variance_tdlam_before"),
}
_COMMON_NAMES = {old: name for name, olds in _SYNONYMS.items() for old in olds}


@dataclasses.dataclass(frozen=True)
class RunInfo:
    """What a writer is told about a ``learn`` call.

    :param name: its ``tb_log_name``.
    :param hyperparameters: the algorithm's name and its settings, as plain values or as text.
    :param step: the model's ``num_timesteps`` at the start.
    :param continues: whether the model was loaded, or has trained before.
    :param resumes: whether this is ``model.resume()``, which plays any later steps of an earlier attempt again.
    """

    name: str
    hyperparameters: Mapping[str, Any]
    step: int = 0
    continues: bool = False
    resumes: bool = False


class MetricsWriter:
    """Takes the metrics of the models whose ``add_writer`` it is given to. Only :meth:`write` must be defined.

    As a context manager, it closes itself at the end of the block.
    """

    def start(self, run: RunInfo) -> None:
        """Called when a ``learn`` call begins."""

    def write(self, values: Mapping[str, float], step: int) -> None:
        """Take one row. ``step`` is the model's ``num_timesteps``, and several rows may have the same."""
        raise NotImplementedError(f"{type(self).__name__} must define write(values, step).")

    def end(self, failed: bool) -> None:
        """Called when that ``learn`` call ends. ``failed`` is true if it ends with an exception or Ctrl-C."""

    def close(self) -> None:
        """Release what the writer holds. A model never calls this, since it may learn again."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: Any) -> None:
        self.close()


def numbers(values: Mapping[Any, Any]) -> dict[str, float]:
    """Those of the values that are single real numbers, as floats."""
    arrays = {
        str(key): np.asarray(x) for key, x in values.items() if isinstance(x, (int, float)) or hasattr(x, "dtype")
    }
    return {key: float(x.item()) for key, x in arrays.items() if x.size == 1 and x.dtype.kind in "biuf"}


def training_values(outputs: Mapping[str, Any]) -> dict[str, float]:
    """An update's scalar outputs, under the common keys."""
    scalars = numbers({name: x for name, x in outputs.items() if np.ndim(x) == 0})
    if "qf1_loss" in scalars and "qf2_loss" in scalars:
        scalars.setdefault("critic_loss", (scalars["qf1_loss"] + scalars["qf2_loss"]) / 2)
    return {f"train/{_COMMON_NAMES.get(name, name)}": value for name, value in scalars.items()}


def successes_in(reports: Iterable[Any]) -> list[float]:
    """Some episodes' ``info["is_success"]`` as numbers. An array counts as its mean, and None or text not at all."""
    return [float(array.mean()) for array in map(np.asarray, reports) if array.dtype.kind in "biuf" and array.size]


def evaluation_values(returns: Any, lengths: Any = (), successes: Any = ()) -> dict[str, float]:
    """The scores of some evaluation episodes, under the common keys."""
    parts = {
        "eval/mean_reward": (np.mean, returns),
        "eval/std_reward": (np.std, returns),
        "eval/mean_ep_length": (np.mean, lengths),
        "eval/success_rate": (np.mean, successes_in(successes)),
    }
    return {key: float(summary(part)) for key, (summary, part) in parts.items() if len(part)}


class Stream:
    """Collects values, and hands them to the writers as rows."""

    def __init__(self, model: Any, writers: Sequence[MetricsWriter]) -> None:
        self._model, self._writers = model, writers
        self._row: dict[str, float] = {}
        self._counts: dict[str, int] = {}

    def record(self, values: Mapping[str, Any]) -> None:
        """Set values of the next row."""
        self._row |= numbers(values)

    def record_mean(self, key: str, value: Any) -> None:
        """Add a sample to a value of the next row, which is the mean of its samples."""
        for name, sample in numbers({key: value}).items():
            count = self._counts[name] = self._counts.get(name, 0) + 1
            self._row[name] = self._row.get(name, 0.0) * (1 - 1 / count) + sample / count

    def dump(self) -> None:
        """Write what has been recorded, if anything has."""
        row, self._row, self._counts = self._row, {}, {}
        self.write(row)

    def write(self, values: Mapping[str, float]) -> None:
        """Write these values now, as a row of their own."""
        with feeding(None):  # A writer may itself use the logger.
            for writer in self._writers if values else ():
                writer.write(dict(values), self._model.num_timesteps)


_current: contextvars.ContextVar[Optional[Stream]] = contextvars.ContextVar("stream", default=None)


def current() -> Optional[Stream]:
    """The stream of the ``learn`` call that this thread is in, if any writer listens to it."""
    return _current.get()


@contextlib.contextmanager
def feeding(stream: Optional[Stream]) -> Iterator[None]:
    """Make a stream the :func:`current` one for the length of a ``with`` block."""
    token = _current.set(stream)
    try:
        yield
    finally:
        _current.reset(token)


@contextlib.contextmanager
def started(writer: MetricsWriter, run: RunInfo) -> Iterator[MetricsWriter]:
    """Start a writer, and tell it of the end however that comes."""
    writer.start(run)
    failed = True
    try:
        yield writer
        failed = False
    finally:
        writer.end(failed)
