"""What follows a run besides its checkpoints: evaluations, kept models, the user's callbacks and the writers."""

import contextlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tqdm import tqdm

from baselines_tf2.cli.environments import scoring_env
from baselines_tf2.cli.own_code import class_entries, named_class
from baselines_tf2.cli.settings import Settings, is_atari, parse, whole_setting
from baselines_tf2.engine import launcher
from baselines_tf2.reporting import callbacks
from baselines_tf2.reporting.writers import CSVWriter, MetricsWriter, MLflowWriter, RunInfo, WandbWriter
from baselines_tf2.storage.paths import writing

PROGRESS = "progress.csv"
TRACKERS = {"mlflow": MLflowWriter, "wandb": WandbWriter}
_TRACKED_RUNS = "tracked-runs.json"
_EVAL_EPISODES = 5
_NEED_EVALUATIONS = ("patience", "reward_threshold")
#: The settings that this module reads.
LISTENER_KEYS = (
    "eval_freq",
    "eval_episodes",
    *_NEED_EVALUATIONS,
    "save_freq",
    "callback",
    "writers",
    "metrics_interval",
)
# Far from the seeds of the training envs, which count up from the model's.
_EVALUATION_SEED = 1_000_003


class AtMultiples(callbacks.EveryNTimesteps):
    """Steps a callback as ``num_timesteps`` passes each multiple of ``n_steps``, wherever a resumed run takes up."""

    def _on_training_start(self) -> None:
        self.last_time_trigger = self.num_timesteps - self.num_timesteps % self.n_steps

    def _on_event(self) -> bool:
        self.last_time_trigger -= self.last_time_trigger % self.n_steps
        with tqdm.external_write_mode():
            return super()._on_event()


def evaluation(model: Any, settings: Settings, cleanup: contextlib.ExitStack, **options: Any) -> callbacks.EvalCallback:
    """An EvalCallback on an env of its own, which evaluates whenever it is stepped."""
    normalizer = model.get_vec_normalize_env()
    env = scoring_env(settings, None if normalizer is None else normalizer.get_state())
    cleanup.callback(env.close)
    if model.seed is not None:
        env.seed(model.seed + _EVALUATION_SEED)
    episodes = whole_setting(settings, "eval_episodes", _EVAL_EPISODES)
    # As in RL Zoo: a deterministic policy can stand still in an Atari game until its time is up. A model with an
    # explorer never samples, since its exploration is no part of its policy.
    deterministic = hasattr(model, "explorer") or not is_atari(str(settings["env"]))
    return callbacks.EvalCallback(env, n_eval_episodes=episodes, eval_freq=1, deterministic=deterministic, **options)


def _stopping(settings: Settings) -> dict[str, Any]:
    """The arguments with which an EvalCallback ends a run early."""
    options: dict[str, Any] = {}
    if "patience" in settings:
        tolerated = whole_setting(settings, "patience") - 1
        options["callback_after_eval"] = callbacks.StopTrainingOnNoModelImprovement(tolerated, verbose=1)
    if "reward_threshold" in settings:
        threshold = parse(settings["reward_threshold"])
        if isinstance(threshold, bool) or not isinstance(threshold, (int, float)):
            raise ValueError(f"reward_threshold must be a number, but it is {threshold!r}.")
        options["callback_on_new_best"] = callbacks.StopTrainingOnRewardThreshold(threshold, verbose=1)
    return options


def own_callbacks(settings: Settings) -> list[Any]:
    """Those that ``callback`` names."""
    entries = class_entries(settings, "callback")
    return [named_class("callback", name, callbacks.BaseCallback)(**arguments) for name, arguments in entries]


def run_callbacks(model: Any, folder: Path, settings: Settings, cleanup: contextlib.ExitStack) -> list[Any]:
    """The callbacks that the settings ask for. Under ``mpirun``, only the first process evaluates."""
    found = own_callbacks(settings)
    if "eval_freq" not in settings:
        for key in (key for key in _NEED_EVALUATIONS if key in settings):
            raise ValueError(f"{key} is about evaluations, but the run has none. Add --eval-freq N.")
    elif not launcher.rank():
        files = {"log_path": folder, "best_model_save_path": folder}
        evaluator = evaluation(model, settings, cleanup, **files, **_stopping(settings))
        found.append(AtMultiples(whole_setting(settings, "eval_freq"), evaluator))
    if "save_freq" in settings:
        found.append(AtMultiples(whole_setting(settings, "save_freq"), callbacks.CheckpointCallback(1, folder)))
    return found


class _TrackedRuns(MetricsWriter):
    """Notes the ids of the trackers' runs once they have started, so that a resumed run carries them on."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._trackers: dict[str, Any] = {}

    def tracker(self, name: str, arguments: Mapping[str, Any]) -> MetricsWriter:
        earlier = json.loads(self._file.read_bytes()) if self._file.exists() else {}
        usual = {"run_name": self._file.absolute().parent.name, "run_id": earlier.get(name)}
        self._trackers[name] = TRACKERS[name](**{**usual, **arguments})
        return self._trackers[name]

    def start(self, run: RunInfo) -> None:
        if self._trackers:
            with writing(self._file) as file:
                file.write(json.dumps({name: x.run_id for name, x in self._trackers.items()}).encode())

    def write(self, values: Mapping[str, float], step: int) -> None:
        """The ids do not change."""


def add_writers(model: Any, folder: Path, settings: Settings, cleanup: contextlib.ExitStack) -> None:
    """Give the model ``progress.csv``, and the writers that the settings name."""
    model.metrics_interval = whole_setting(settings, "metrics_interval", model.metrics_interval)
    if launcher.rank():
        return
    model.add_writer(CSVWriter(folder / PROGRESS))
    runs = _TrackedRuns(folder / _TRACKED_RUNS)
    for name, arguments in class_entries(settings, "writers", TRACKERS):
        is_own = name not in TRACKERS
        writer = named_class("writers", name, MetricsWriter)(**arguments) if is_own else runs.tracker(name, arguments)
        model.add_writer(cleanup.enter_context(writer))
    model.add_writer(runs)
