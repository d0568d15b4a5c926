"""A saved model with what lies around it: the settings of its env, and an old model's statistics."""

import argparse
import dataclasses
import re
import sys
from pathlib import Path
from typing import Any, Optional

import baselines_tf2
from baselines_tf2 import storage
from baselines_tf2._overrides import is_library_class
from baselines_tf2.cli.environments import ENV_KEYS, named_modules, normalize_options
from baselines_tf2.cli.settings import Settings, read_settings
from baselines_tf2.storage.contents import SUBCLASS_KEY
from baselines_tf2.storage.paths import model_source
from baselines_tf2.storage.statistics import STATISTICS_FILES, read_normalization

CONFIG = "config.yml"
MODEL = "model.zip"
_ENV_ID = re.compile(r"[\w.-]+-v\d+")


def _imported_algorithms() -> dict[str, type]:
    """The user's algorithms that are defined so far, by the names of their classes and by those that they declare."""
    base = sys.modules.get("baselines_tf2.core.base")
    waiting, found = [] if base is None else [base.BaseRLModel], {}
    while waiting:
        cls = waiting.pop(0)
        waiting += cls.__subclasses__()
        if not is_library_class(cls):
            found |= {name: cls for name in (cls.__name__, vars(cls).get("ALGORITHM")) if name}
    return found


def algorithm_name(name: Any) -> str:
    """The proper spelling of an algorithm's name: one of the package's, or of a module that has been imported."""
    known = [*baselines_tf2.__all__, *_imported_algorithms()]
    spelling = next((each for each in known if each.upper() == str(name).upper()), None)
    if spelling is None and str(name).lower() == "ppo":
        return "PPO2"
    if spelling is None:
        raise ValueError(
            f"There is no algorithm {name!r}. Choose from {', '.join(dict.fromkeys(known))}, or add --import MODULE "
            "for one of your own."
        )
    return spelling


def algorithm_class(name: Any) -> Any:
    """The class that :func:`algorithm_name` means."""
    name = algorithm_name(name)
    return getattr(baselines_tf2, name) if name in baselines_tf2.__all__ else _imported_algorithms()[name]


def _saver(stored: storage.ModelFile) -> str:
    """The algorithm that opens a file: the subclass that saved it if that is imported, or if no other will do."""
    subclass = stored.state.get(SUBCLASS_KEY)
    if not isinstance(subclass, dict) or "model_class" in stored.data:
        return algorithm_name(stored.algorithm)
    is_needed = subclass.get("name") in _imported_algorithms() or subclass.get("has_layers")
    return algorithm_name(subclass.get("name") if is_needed else stored.algorithm)


def find_model(path: Path, env_id: Optional[str] = None) -> Path:
    """The model file that a path means. In a folder of several, the env's id chooses."""
    file = Path(model_source(path))
    if not file.is_dir():
        return file
    files = sorted(x for x in path.iterdir() if x.suffix in (".zip", ".pkl") and x.name not in STATISTICS_FILES)
    for chosen in (
        [x for x in files if x.name == MODEL or x.stem == env_id],
        [x for x in files if _is_named(x)],
        files,
    ):
        if len(chosen) == 1:
            return chosen[0]
    if not files:
        raise ValueError(f"There is no model file (.zip or .pkl) in {path}.")
    raise ValueError(f"{path} holds several models. Give one of them: {', '.join(x.name for x in files[:20])}.")


def _is_named(path: Path) -> bool:
    """Whether a file or folder is named after an env, as the zoo's are."""
    return bool(_ENV_ID.fullmatch(path.name.removesuffix(".zip").removesuffix(".pkl")))


def _companion_folder(file: Path) -> Path:
    """Where a model's settings and statistics would be: ``Id-v0/`` beside ``Id-v0.zip`` or within ``Id-v0_1/``."""
    folder = file.absolute().parent
    candidates = [folder / file.stem, *([] if _is_named(file) else [folder / folder.name.rpartition("_")[0]])]
    return next((candidate for candidate in candidates if candidate.is_dir()), folder)


@dataclasses.dataclass
class Agent:
    """What it takes to put a saved model to work.

    :param settings: its ``algorithm`` and ``n_envs``, and what is known of its env.
    :param normalization: the state of its VecNormalize.
    :param statistics: where that came from, if not from the model file.
    :param steps_done: how far the ``learn`` call had come during which it was saved; None if none was running.
    """

    file: Path
    settings: Settings
    normalization: Optional[dict[str, Any]]
    statistics: Optional[Path]
    steps_done: Optional[int]

    def load(self, trusted: bool, env: Optional[Any] = None, **overrides: Any) -> Any:
        """The model."""
        algorithm = algorithm_class(self.settings["algorithm"])
        return algorithm.load(self.file, env, safe_mode=False if trusted else None, **overrides)


def open_agent(path: Path, env_id: Optional[str] = None, statistics: Optional[Path] = None) -> Agent:
    """Read a model file and its companions, without TensorFlow and running nothing. Import the user's modules first."""
    file = find_model(path, env_id)
    stored, folder = storage.read_model(file, with_replay=False), _companion_folder(file)
    if stored.algorithm is None:
        raise ValueError(f"{file} does not show which algorithm saved it.")
    config = read_settings(folder / CONFIG) if (folder / CONFIG).is_file() else None
    settings = {"algorithm": _saver(stored), "n_envs": int(stored.data.get("n_envs") or 1)}
    if _is_named(file) or _is_named(folder):
        settings["env"] = file.stem if _is_named(file) else folder.name
    settings |= {key: value for key, value in (config or {}).items() if key in (*ENV_KEYS, "n_timesteps")}
    normalization = stored.state.get("normalization")
    # A folder may hold the statistics of an earlier training, so its config.yml decides if it has one.
    options = None if config is None else normalize_options(config)
    if statistics is None and not stored.format_version:
        present = any((folder / name).exists() for name in STATISTICS_FILES)
        if options is not None and not present:
            raise ValueError(f"{folder / CONFIG} says normalize, but no statistics are beside it. Add --statistics.")
        statistics = folder if present and (config is None or options is not None) else None
    if statistics is not None:
        normalization = read_normalization(statistics) | (options or {})
    unfinished = stored.state.get("unfinished")
    return Agent(file, settings, normalization, statistics, unfinished["done"] if unfinished else None)


def settings_for_env(agent: Agent, given: Settings, options: argparse.Namespace) -> Settings:
    """The agent's settings under the user's. Files found beside a model do not get to choose what is imported."""
    inherited = {key: value for key, value in agent.settings.items() if key not in given}
    allowed = {*options.imports, *named_modules(given)}
    unknown = [name for name in named_modules(inherited) if name not in allowed]
    if unknown and not options.trust_models:
        flags = " ".join(f"--import {name}" for name in unknown)
        raise ValueError(f"The settings beside {agent.file} name code to import. If you trust it, add {flags}.")
    settings = inherited | given
    if "env" not in settings:
        raise ValueError(f"Nothing says which env {agent.file} is for. Add --env ID.")
    return settings
