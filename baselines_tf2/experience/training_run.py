"""One call of ``learn``: its budget, callback, logs and progress bar."""

import contextlib
import dataclasses
import sys
import time
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from typing import Any, Optional

from tqdm import tqdm

from baselines_tf2.engine import launcher
from baselines_tf2.engine.interrupts import Interrupts, at_safe_points
from baselines_tf2.engine.state import NonFiniteError
from baselines_tf2.experience import run_metrics
from baselines_tf2.reporting import logger, metrics
from baselines_tf2.reporting.callbacks import BaseCallback, as_callback
from baselines_tf2.reporting.tensorboard import TensorboardWriter


@dataclasses.dataclass
class Budget:
    """The timesteps that ``learn`` was asked for, and how many of them it has trained on. Schedules follow these."""

    total: int
    done: int = 0


class LiveLocals(MutableMapping):
    """The ``locals`` of callbacks. A key in ``providers`` is computed each time that it is read, and only then."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values
        self.providers: dict[str, Callable[[], Any]] = {}

    def __getitem__(self, key: str) -> Any:
        return self.providers[key]() if key in self.providers else self._values[key]

    def __setitem__(self, key: str, value: Any) -> None:
        self.providers.pop(key, None)
        self._values[key] = value

    def __delitem__(self, key: str) -> None:
        del (self.providers if key in self.providers else self._values)[key]

    def __contains__(self, key: object) -> bool:
        return key in self._values or key in self.providers

    def __iter__(self) -> Iterator[str]:
        return iter(self._values | self.providers)

    def __len__(self) -> int:
        return len(self._values | self.providers)

    def set(self, **values: Any) -> None:
        """A quick ``update``, for keys that have no provider."""
        self._values.update(values)

    def copy(self) -> dict[str, Any]:
        """The current values."""
        return dict(self)


class TrainingRun:
    """What a training loop needs besides the model.

    ``callback``, TensorBoard's ``writer`` and the stream of ``metrics`` are None if nobody listens, and a loop then
    skips the work of informing them. A loop ends after its current step once ``interrupts.pending`` is true.
    """

    def __init__(self, model: Any, budget: Budget, callback: Optional[BaseCallback], writer: Optional[Any]) -> None:
        self.budget, self.callback, self.writer = budget, callback, writer
        self.locals = LiveLocals(
            {"self": model, "callback": callback, "writer": writer, "total_timesteps": budget.total}
        )
        self.interrupts = Interrupts()
        self.metrics: Optional[metrics.Stream] = None
        self._model = model
        self._reported = model.num_timesteps
        self._bar: Optional[tqdm] = None
        self._start = time.perf_counter()
        self._first_timestep = model.num_timesteps
        self._first_episode = model.episodes.count

    @property
    def elapsed(self) -> float:
        """Seconds since the start."""
        return time.perf_counter() - self._start

    @property
    def fps(self) -> int:
        """Timesteps per second since the start."""
        return int((self._model.num_timesteps - self._first_timestep) / self.elapsed)

    @property
    def n_episodes(self) -> int:
        """How many episodes have ended since the start."""
        return max(self._model.episodes.count - self._first_episode, 0)

    def advance(self, timesteps: int) -> None:
        """Count timesteps as trained on, and write a row of metrics if one is due."""
        self.budget.done += timesteps
        if self.metrics is not None:
            interval = self._model.metrics_interval
            if self._model.num_timesteps // interval > self._reported // interval:
                self.report()
        if self._bar is not None:
            self._bar.total = max(self._bar.total, self.budget.done)
            if self._bar.update(timesteps) and self._model.episodes.buffer:
                self._bar.set_postfix_str(f"reward {self._model.episodes.mean('r'):.4g}", refresh=False)

    def report(self) -> None:
        """Write a row of metrics: how the training stands, and the values that users have added since the last one."""
        if self.metrics is not None:
            if self._model.num_timesteps != self._reported:
                self.metrics.record(run_metrics.progress_values(self._model, self))
            self._reported = self._model.num_timesteps
            self.metrics.dump()

    def log(self, values: Mapping[str, Any]) -> None:
        """Write one row of the logger, together with what callbacks have added to it."""
        below_bar = tqdm.external_write_mode() if self._bar is not None else contextlib.nullcontext()
        with metrics.feeding(None), below_bar:  # The stream has these values under its own keys.
            logger.logkvs(values)
            logger.dumpkvs()

    @contextlib.contextmanager
    def showing_progress(self, planned: int) -> Iterator[None]:
        """Show a progress bar that ends at ``planned`` timesteps."""
        together = self._model.data_parallel
        label = f"rank {launcher.rank()}" if launcher.has_peers() and not together else None
        hidden = not launcher.writes(together) or sys.stderr is None
        with tqdm(desc=label, total=planned, initial=self.budget.done, unit="step", disable=hidden) as self._bar:
            yield


@contextlib.contextmanager
def training_run(
    model: Any,
    budget: Budget,
    planned: int,
    callback: Optional[Any],
    progress_bar: bool,
    **arguments: Any,
) -> Iterator[TrainingRun]:
    """Open the logs, and tell the callback when training starts and ends.

    :param planned: the budget's total after rounding.
    :param arguments: the rest of ``learn``'s, for the callback's ``locals``.
    """
    listener = None if callback is None else as_callback(callback)
    new_tb_log = model.num_timesteps == 0
    with contextlib.ExitStack() as stack:
        interrupts = stack.enter_context(at_safe_points())
        stack.enter_context(logger.SetVerbosity(model.verbose))
        if not model.data_parallel:
            logger.Logger.CURRENT.open_withheld()
        folder = model.tensorboard_log if launcher.writes(model.data_parallel) else None
        writer = stack.enter_context(TensorboardWriter(None, folder, arguments["tb_log_name"], new_tb_log))
        stream = stack.enter_context(run_metrics.streaming(model, writer, arguments["tb_log_name"]))
        run = TrainingRun(model, budget, listener, writer)
        run.interrupts, run.metrics = interrupts, stream
        run.locals.set(new_tb_log=new_tb_log, **arguments)
        if progress_bar:
            stack.enter_context(run.showing_progress(planned))
        if listener is not None:
            listener.init_callback(model)
            module = sys.modules.get(type(model).__module__)  # one that was run from its path need not be there
            listener.on_training_start(run.locals, {} if module is None else vars(module))
        try:
            yield run
        except NonFiniteError as error:
            where = f"Training stopped at timestep {model.num_timesteps}, with the last good weights in the model"
            raise NonFiniteError(f"{where}: {error}") from None
        if listener is not None and not interrupts.pending:
            listener.on_training_end()
        run.report()
