"""What one call of ``learn`` tells the writers of metrics."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any, Optional

from baselines_tf2.engine import launcher
from baselines_tf2.reporting import metrics


class _Board(metrics.MetricsWriter):
    """Adds the stream to the event file of ``tensorboard_log``."""

    def __init__(self, events: Any) -> None:
        self._events = events

    def write(self, values: Mapping[str, float], step: int) -> None:
        self._events.add_scalars(values, step)


@contextlib.contextmanager
def streaming(model: Any, events: Optional[Any], name: str) -> Iterator[Optional[metrics.Stream]]:
    """Start the model's writers, and give their stream. Without any it is None, and nothing is collected."""
    writers = [*model._writers, *([] if events is None else [_Board(events)])]
    stream = metrics.Stream(model, writers) if writers and launcher.writes(model.data_parallel) else None
    with contextlib.ExitStack() as stack:
        if stream is not None:
            settings = model._plain_settings()
            run = metrics.RunInfo(str(name), settings, model.num_timesteps, model.continues_training, model._resuming)
            for writer in writers:
                stack.enter_context(metrics.started(writer, run))
        stack.enter_context(metrics.feeding(stream))
        yield stream


def progress_values(model: Any, run: Any) -> dict[str, float]:
    """How the training stands: the latest episodes, the latest update and the time."""
    episodes = model.episodes
    row = {"time/fps": run.fps, "time/time_elapsed": run.elapsed, "time/episodes": episodes.count}
    if episodes.buffer:
        row |= {"rollout/ep_rew_mean": episodes.mean("r"), "rollout/ep_len_mean": episodes.mean("l")}
    successes = metrics.successes_in(x.get("is_success") for x in episodes.buffer)
    if successes:
        row["rollout/success_rate"] = sum(successes) / len(successes)
    return row | metrics.training_values({"learning_rate": model._latest_rate, **model._outputs})
