"""``baselines-tf2 train``: train into a folder, from which an interrupted run carries on."""

import argparse
import contextlib
import functools
import shlex
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Optional

from baselines_tf2.cli import (
    INTERRUPTED,
    UserError,
    arguments,
    episode_files,
    listeners,
    models,
    ranks,
    run_folder,
    sources,
)
from baselines_tf2.cli.agents import CONFIG, MODEL, Agent, open_agent
from baselines_tf2.cli.environments import build_env, named_modules
from baselines_tf2.cli.hyperparameters import RUN_KEYS, UNSAVED_KEYS, keyword_arguments
from baselines_tf2.cli.own_code import import_modules
from baselines_tf2.cli.settings import Settings, parse, read_settings, whole_setting, write_settings
from baselines_tf2.cli.signals import StopSignals
from baselines_tf2.engine import launcher

# The flags that are settings of the same name.
_FLAGS = ("eval_freq", "patience", "reward_threshold", "save_freq", "writers", "tensorboard_log")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add, count, path = parser.add_argument, arguments.count, arguments.path
    sources.add_arguments(parser)
    add("--eval-freq", type=count, metavar="N", help="evaluate every N timesteps, and keep best_model.zip")
    add("--patience", type=count, metavar="N", help="stop after N evaluations in a row without a better score")
    add("--reward-threshold", type=float, metavar="X", help="stop once an evaluation's mean return reaches X")
    add("--save-freq", type=count, metavar="N", help="keep a model of every N timesteps")
    add("--track", dest="writers", action="append", choices=list(listeners.TRACKERS), help="send the metrics there")
    add("--tensorboard-log", metavar="FOLDER", help="write TensorBoard's events to a folder or a URL")
    add("--load", type=path, metavar="MODEL", help="start from a model file, a run folder or a zoo agent")
    add("-o", "--out", type=path, metavar="FOLDER", help="the run folder; by default a new one under runs/")
    add("--checkpoint-every", type=count, metavar="N", help="in timesteps; by default once a minute")
    add("--resume", nargs="?", const=True, type=path, metavar="FOLDER", help="finish the run in FOLDER, or in --out")
    add("--no-progress", action="store_true", help="show no progress bar")
    arguments.add_loading_arguments(parser)


def _plan(options: argparse.Namespace) -> tuple[Optional[Path], Settings]:
    """The run's folder, if the command names one, and its settings."""
    folder = options.resume if isinstance(options.resume, Path) else options.out
    if options.resume and (folder is None or options.out not in (None, folder)):
        raise UserError("name the one folder of the run, as in: baselines-tf2 train --resume runs/ppo2_CartPole-v1_1")
    given = sources.given_settings(options, {name: getattr(options, name) for name in _FLAGS})
    if options.resume and (folder / CONFIG).is_file():
        settings = sources.checked(read_settings(folder / CONFIG))
        wanted = sources.checked(settings | given)
        changed = [key for key in given if parse(wanted[key]) != parse(settings.get(key))]
        if changed:
            raise UserError(
                f"--resume keeps the run's settings, but the command changes {', '.join(changed)}. To train on with "
                f"others, start a new run with --load {folder}."
            )
    elif options.resume and not given:
        raise UserError(f"{folder} is no run folder: it has no {CONFIG}. To start from a model file, use --load.")
    elif folder is not None and any((folder / name).exists() for name in (CONFIG, MODEL)):
        raise UserError(f"{folder} already holds a run. Finish it with --resume, or choose another --out.")
    else:
        settings = sources.checked(given)
    if options.checkpoint_every is not None:
        settings["checkpoint_every"] = options.checkpoint_every
    return folder, ranks.together(settings)


def _prepare(
    folder: Path, settings: Settings, checkpoint: Optional[Agent], trusted: bool, cleanup: contextlib.ExitStack
) -> Any:
    """The model on its env: the checkpoint's, a saved one or a new one."""
    agent, steps_done = checkpoint or models.loaded_agent(settings), checkpoint.steps_done if checkpoint else 0
    monitors = episode_files.monitor_prefix(ranks.episode_folder(folder, settings), steps_done)
    env = build_env(settings, models.training_normalization(agent, settings), monitors)
    cleanup.callback(env.close)
    if checkpoint is not None:
        needed = (*RUN_KEYS, *UNSAVED_KEYS, "model_class", "data_parallel")
        values = keyword_arguments({key: x for key, x in settings.items() if key in needed}, env)
        model = checkpoint.load(trusted, env, **values)
        if model.seed is not None:
            env.seed(model.seed + steps_done + launcher.rank() * env.num_envs)  # not the first episodes over again
        return model
    if agent is not None:
        return agent.load(trusted, env, **{"verbose": 0} | keyword_arguments(settings, env))
    return models.new_model(settings, env)


def _discard(folder: Path, earlier: Optional[set[Path]]) -> None:
    """Take back what a run wrote that failed before its first checkpoint, so that the corrected command can run."""
    if earlier is None:
        shutil.rmtree(folder)
    else:
        for file in {folder / CONFIG, folder / listeners.PROGRESS, *folder.glob("from-0-*monitor.csv")} - earlier:
            file.unlink(missing_ok=True)


def _say(message: str, file: Optional[Any] = None) -> None:
    if not launcher.rank():
        print(message, file=file, flush=True)


def _how_to_resume(folder: Path) -> str:
    return f"Carry on with: baselines-tf2 train --resume {shlex.quote(str(folder))}"


def _learn(learn: Callable[..., Any], checkpoints: run_folder.Checkpoints, stop: StopSignals) -> bool:
    """Train, and save however that ends. Return whether the run is complete."""
    complete = False
    with stop.guarding():
        try:
            with stop.absorbing():
                learn()
                complete = not ranks.in_any_rank(checkpoints.stopped)
        except (Exception, SystemExit) as error:
            if checkpoints.save_if_behind():
                _say(f"Saved a checkpoint. {_how_to_resume(checkpoints.file.parent)}", sys.stderr)
            if isinstance(error, SystemExit):  # Its status might say that the run is complete.
                raise UserError(f"the env called exit({error.code!r}) before the run was complete.") from error
            raise
        if complete:
            checkpoints.model._unfinished = None  # A run that a callback has ended is not to be resumed.
            checkpoints.save(include_replay=False)
        else:
            checkpoints.save_if_behind()
    return complete


def _train(folder: Path, settings: Settings, options: argparse.Namespace, stop: StopSignals) -> int:
    checkpoint = open_agent(folder / MODEL) if (folder / MODEL).exists() else None
    if checkpoint is not None and checkpoint.steps_done is None:
        _say(f"The run in {folder} is complete. To train on, use --load {shlex.quote(str(folder))}")
        return 0
    interval = whole_setting(settings, "checkpoint_every") if "checkpoint_every" in settings else None
    checkpoints = run_folder.Checkpoints(folder, interval, stop)
    with contextlib.ExitStack() as cleanup:
        with stop.absorbing(), arguments.user_errors(TypeError):
            model = _prepare(folder, settings, checkpoint, options.trust_models, cleanup)
            others = listeners.run_callbacks(model, folder, settings, cleanup)
            listeners.add_writers(model, folder, settings, cleanup)
        if not ranks.in_any_rank(stop.requested):
            _say(f"{'Resuming' if checkpoint else 'Training'} {settings['algorithm']} in {folder}")
            start = functools.partial(model.learn, settings["n_timesteps"], reset_num_timesteps="load" not in settings)
            callback, bar = [*others, checkpoints] if others else checkpoints, not options.no_progress
            learn = functools.partial(model.resume if checkpoint else start, callback=callback, progress_bar=bar)
            if _learn(learn, checkpoints, stop):
                _say(f"Saved {checkpoints.file} after {model.num_timesteps:,} timesteps.")
                return INTERRUPTED if stop.requested else 0
        _say(f"Stopped. {_how_to_resume(folder)}", sys.stderr)
        return INTERRUPTED


def _open_folder(options: argparse.Namespace) -> tuple[Path, Settings, Optional[set[Path]]]:
    """Record the run's settings. Return its folder, those settings, and what the folder held if it was there before."""
    folder, settings = _plan(options)
    earlier = set(folder.iterdir()) if folder is not None and folder.exists() else None
    folder = folder or run_folder.new_folder(settings)
    write_settings(folder / CONFIG, settings)
    for leftover in folder.glob(".saving-*.tmp") if (folder / MODEL).exists() else ():  # of a save that was killed
        leftover.unlink()
    return folder, settings, earlier


def main(options: argparse.Namespace) -> int:
    """Train. The status is 130 after a signal such as Ctrl-C, which saves a checkpoint."""
    with StopSignals() as stop, arguments.user_errors(EOFError):  # which tells of a dead worker
        opened = ranks.from_first_rank(functools.partial(_open_folder, options))
        if opened is None:
            return 1
        folder, settings, earlier = opened
        import_modules(named_modules(settings))
        try:
            return _train(folder, settings, options, stop)
        except Exception:
            if not launcher.rank() and not (folder / MODEL).exists():
                _discard(folder, earlier)
            raise
