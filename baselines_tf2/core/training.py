"""The frame around every ``learn``: its budget, its peers, and the run that its loop reports to."""

import contextlib
from collections.abc import Iterator
from typing import Any, Optional

from baselines_tf2.core import hyperparameters
from baselines_tf2.engine.group import ProcessGroup, launched_group
from baselines_tf2.experience.training_run import Budget, TrainingRun, training_run

_TIMESTEPS = hyperparameters.Rule(
    "a number, 0 or more", lambda value: int(min(hyperparameters.number(value, 0), hyperparameters.ENDLESS))
)
_INTERVAL = hyperparameters.Rule("a number, 1 or more", lambda value: int(hyperparameters.number(value, 1)))


@contextlib.contextmanager
def training(
    model: Any, total_timesteps: int, callback: Optional[Any], progress_bar: bool, **arguments: Any
) -> Iterator[TrainingRun]:
    """Check and prepare a model, and give its loop the run. ``arguments`` are the others of ``learn``, by name."""
    total, state = hyperparameters.clean("total_timesteps", total_timesteps, _TIMESTEPS), model.training_state
    model._check_ready()
    model.metrics_interval = hyperparameters.clean("metrics_interval", model.metrics_interval, _INTERVAL)
    _join_peers(model)
    model._normalization = None  # from here on, the env's statistics are the ones that the weights go with
    model.continues_training = model.num_timesteps > 0 or model._was_loaded
    if arguments["reset_num_timesteps"]:
        model._restart_counter()
    budget = model._unfinished if model._resuming else Budget(total)
    model._unfinished, model._budget_start = budget, model.num_timesteps - budget.done
    planned = model._planned_timesteps(total)
    model._prepare(budget, arguments)
    arguments |= model._first_locals(planned)
    with training_run(model, budget, planned, callback, progress_bar, **arguments) as run:
        try:
            model.is_learning = True
            yield run
        finally:
            model.is_learning = False
            state.flush()
        if budget.done >= planned:
            model._unfinished = None


def _join_peers(model: Any) -> None:
    """Start from the first rank's weights, optimizer state and counter, with noise of one's own."""
    group, state = launched_group() if model.data_parallel else ProcessGroup(), model.training_state
    if group.size > 1:
        arrays = {name: tensor.numpy() for name, tensor in state.tensors().items()}
        arrays, model.num_timesteps = group.broadcast((arrays, model.num_timesteps))
        state.replace(arrays)
        if group.rank and model._group is not group:
            model.np_random.seed([model.np_random.randint(2**31), group.rank])
    model._group = model.descent.group = group
