"""``baselines-tf2 tune``: search for hyperparameters with Optuna, and write the best as a settings file."""

import argparse
import contextlib
import functools
import json
import math
import shlex
import sys
from pathlib import Path
from typing import Any

from baselines_tf2._extras import require
from baselines_tf2.cli import INTERRUPTED, UserError, arguments, listeners, run_folder, search_spaces, sources
from baselines_tf2.cli.environments import build_env
from baselines_tf2.cli.models import new_model
from baselines_tf2.cli.settings import Settings, parse, with_values, write_settings
from baselines_tf2.engine import launcher
from baselines_tf2.engine.state import NonFiniteError
from baselines_tf2.reporting.callbacks import BaseCallback

BEST = "best.yml"
_JOURNAL = "study.log"
_SAMPLERS = {"tpe": "TPESampler", "random": "RandomSampler"}
# The median of fewer trials says little.
_TRIALS_BEFORE_PRUNING = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add, count, path = parser.add_argument, arguments.count, arguments.path
    sources.add_arguments(parser)
    add("--trials", type=count, default=50, metavar="N", help="in the whole study, earlier ones too; 50 by default")
    add("--space", type=path, metavar="FILE", help="what to search, in place of the algorithm's default space")
    add("--evaluations", type=count, default=4, metavar="N", help="in each trial, the last one too; 4 by default")
    add("--sampler", choices=list(_SAMPLERS), default="tpe", help="tpe by default")
    add("--no-pruning", action="store_true", help="train every trial to its end")
    add("-o", "--out", type=path, metavar="FOLDER", help="for the study and best.yml; by default studies/ALGO_ENV")
    add(
        "--storage",
        metavar="URL",
        help="a database of Optuna's, such as sqlite:///study.db; by default a file in --out",
    )
    add("--study-name", metavar="NAME", help="its name in the storage; by default ALGO_ENV")
    arguments.add_import_argument(parser)
    parser.set_defaults(load=None, statistics=None)


def _optuna() -> Any:
    return require("optuna", "optuna", "tune")


class _Pruning(BaseCallback):
    """Follows each evaluation, and ends a trial that Optuna gives up."""

    def __init__(self, trial: Any) -> None:
        super().__init__()
        self._trial, self.pruned = trial, False

    def _on_step(self) -> bool:
        self._trial.report(self.parent.last_mean_reward, self.n_calls)
        self.pruned = self._trial.should_prune()
        return not self.pruned


def _score(trial: Any, settings: Settings, n_evaluations: int) -> float:
    """Train with these settings, and give the mean return of the final model."""
    with contextlib.ExitStack() as cleanup:
        with arguments.user_errors(TypeError):
            env = cleanup.enter_context(contextlib.closing(build_env(settings, None, "")))
            model, pruning, budget = new_model(settings, env), _Pruning(trial), settings["n_timesteps"]
            evaluator = listeners.evaluation(model, settings, cleanup, callback_after_eval=pruning, verbose=0)
            callbacks = [listeners.AtMultiples(budget // n_evaluations + 1, evaluator)]
            callbacks += listeners.own_callbacks(settings)
        model.learn(budget, callback=callbacks)
        if pruning.pruned:
            raise _optuna().TrialPruned(
                f"pruned at {evaluator.last_mean_reward:.2f}, after {model.num_timesteps} steps"
            )
        evaluator.on_step()
    return evaluator.last_mean_reward


def _objective(settings: Settings, space: search_spaces.Space, options: argparse.Namespace, trial: Any) -> float:
    optuna, settings = _optuna(), dict(settings)
    if settings.get("seed") is not None:
        # With one seed for the study, each process that takes it up would propose the same values again.
        seed = settings["seed"] = parse(settings["seed"]) + trial.number
        trial.study.sampler = getattr(optuna.samplers, _SAMPLERS[options.sampler])(seed=seed)
    settings = sources.checked(search_spaces.sampled(settings, space, trial))
    trial.set_user_attr("settings", with_values(settings))
    try:
        score = _score(trial, settings, options.evaluations)
        if not math.isfinite(score):
            raise NonFiniteError(f"its mean return is {score}")
    except (NonFiniteError, optuna.TrialPruned) as error:
        print(f"Trial {trial.number}: {'diverged: ' if isinstance(error, NonFiniteError) else ''}{error}", flush=True)
        raise optuna.TrialPruned from error
    print(f"Trial {trial.number}: {score:.2f}", flush=True)
    return score


def _open_study(folder: Path, name: str, options: argparse.Namespace) -> Any:
    optuna = _optuna()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    folder.mkdir(parents=True, exist_ok=True)
    if options.storage is None:
        journal, file = optuna.storages.journal, str(folder.absolute() / _JOURNAL)
        storage = optuna.storages.JournalStorage(journal.JournalFileBackend(file, journal.JournalFileOpenLock(file)))
    else:
        try:
            storage = optuna.storages.RDBStorage(options.storage)
        except require("sqlalchemy.exc", "sqlalchemy", "--storage").SQLAlchemyError as error:
            raise UserError(f"--storage takes a database's URL, such as sqlite:///study.db: {error.args[0]}") from error
    pruner = optuna.pruners.NopPruner() if options.no_pruning else optuna.pruners.MedianPruner(_TRIALS_BEFORE_PRUNING)
    sampler = getattr(optuna.samplers, _SAMPLERS[options.sampler])()
    parts = {"storage": storage, "sampler": sampler, "pruner": pruner}
    return optuna.create_study(study_name=name, direction="maximize", load_if_exists=True, **parts)


def _finished(study: Any) -> list[Any]:
    states = _optuna().trial.TrialState
    return study.get_trials(deepcopy=False, states=(states.COMPLETE, states.PRUNED))


def _join(study: Any, task: dict[str, Any]) -> None:
    """Record what the study is of, and refuse to mix in trials of anything else."""
    task, earlier = json.loads(json.dumps(task)), study.user_attrs.get("task")
    if earlier is not None and earlier != task and _finished(study):
        changed = sorted(key for key in task.keys() | earlier.keys() if task.get(key) != earlier.get(key))
        raise UserError(
            f"the study {study.study_name} was started with another {', '.join(changed)}, so its scores would not be "
            "comparable. Repeat its command, or choose another --out and, with --storage, another --study-name."
        )
    study.set_user_attr("task", task)


def _write_best(study: Any, file: Path) -> bool:
    """Return whether any trial has come to its end."""
    complete = study.get_trials(deepcopy=False, states=(_optuna().trial.TrialState.COMPLETE,))
    if complete:
        write_settings(file, study.best_trial.user_attrs["settings"])
    return bool(complete)


def main(options: argparse.Namespace) -> int:
    """Run trials until the study has enough. The same command carries a study on, or joins it from another process."""
    if launcher.has_peers():
        raise UserError("tune does not use mpirun. Start the same command several times: they share the study.")
    with arguments.user_errors(EOFError):
        settings = sources.checked(sources.given_settings(options, {}))
        fixed, space = sources.set_names(options, settings), options.space and search_spaces.read_space(options.space)
        space = space or search_spaces.default_space(settings, fixed)
        if not space or space.keys() & fixed:
            raise UserError(f"--set fixes {', '.join(space.keys() & fixed) or 'all'} of what is to be searched.")
        name = run_folder.task_name(settings)
        folder = options.out or Path("studies", name)
        study = _open_study(folder, options.study_name or name, options)
        task = {key: x for key, x in with_values(settings).items() if key != "seed"}
        _join(study, task | {"search space": space, "--evaluations": options.evaluations})
        print(f"Searching {', '.join(space)}. {len(_finished(study))} of {options.trials} trials are done.", flush=True)
        try:
            while len(_finished(study)) < options.trials:
                study.optimize(functools.partial(_objective, settings, space, options), 1, gc_after_trial=True)
                _write_best(study, folder / BEST)
        except KeyboardInterrupt:
            print("Stopped. The same command carries the study on.", file=sys.stderr)
            return INTERRUPTED
        if not _write_best(study, folder / BEST):
            raise UserError("every trial diverged. Check the env's rewards, or search lower learning rates.")
    print(f"Trial {study.best_trial.number} is the best, with {study.best_value:.2f}.")
    print(f"Train with its settings: baselines-tf2 train --hyperparams {shlex.quote(str(folder / BEST))}")
    return 0
