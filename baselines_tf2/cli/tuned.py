"""The preset ``tuned``: settings for each algorithm on gymnasium's tasks and on Atari.

``presets/tuned`` has a file for each algorithm. A task has the settings under ``all``, and over them those under its
name or else under its family's. Each entry credits its ``source``, and one that was trained to the end of its budget
with this library says what it ``ran`` on.
"""

import contextlib
import re
from pathlib import Path
from typing import Any, Optional

import gymnasium
import yaml

from baselines_tf2.cli.agents import algorithm_class, algorithm_name
from baselines_tf2.cli.environments import build_env
from baselines_tf2.cli.hyperparameters import COMMAND_KEYS
from baselines_tf2.cli.models import new_model
from baselines_tf2.cli.settings import Settings, is_atari
from baselines_tf2.envs.env_api import successor_of

NAME = "tuned"

_FOLDER = Path(__file__).with_name("presets") / NAME
_FAMILY = re.compile(r"gymnasium\.envs\.(?:box2d\.(car_racing)|(classic_control|box2d|mujoco)\.)")
_NOTES = ("source", "ran")


def entries(algorithm: str) -> dict[str, Settings]:
    """An algorithm's settings, with their notes, by task or family. GAIL has TRPO's, and a subclass its parent's."""
    name = algorithm_class(algorithm).ALGORITHM
    file = _FOLDER / f"{'trpo' if name == 'GAIL' else name.lower()}.yml"
    if not file.is_file():
        known = ", ".join(sorted(each.stem.upper() for each in _FOLDER.iterdir()))
        raise ValueError(f"There are no tuned settings for {algorithm}. There are some for {known} and GAIL.")
    sections = yaml.safe_load(file.read_text(encoding="utf-8"))
    shared = sections.pop("all")
    return {name: shared | section for name, section in sections.items()}


def _names(env_id: str) -> list[str]:
    """The entries that suit an env, the best first."""
    if is_atari(env_id):
        return ["atari"]
    spec = gymnasium.registry.get(successor_of(env_id) or env_id)
    family = _FAMILY.match(str(spec and spec.entry_point))
    if spec is None or family is None:
        raise ValueError(
            f"There are no tuned settings for {env_id}. They are for gymnasium's classic control, Box2D and MuJoCo "
            "tasks, and for Atari. Check the id, or start from those that tuned_settings gives for a similar task."
        )
    return [spec.name, family[1] or family[2]]


def tuned_settings(algorithm: Optional[str], env_id: Optional[str]) -> Settings:
    """The settings of ``--preset tuned``, under the names of a settings file. ``n_timesteps`` is their budget."""
    if algorithm is None or env_id is None:
        raise ValueError("The tuned settings depend on the algorithm and the env. Add --algo NAME and --env ID.")
    known, names = entries(algorithm), _names(env_id)
    entry = next((known[name] for name in names if name in known), None)
    if entry is None:
        raise ValueError(f"{algorithm} has no tuned settings for {env_id}, or for any task like it. PPO2 has some.")
    return {key: value for key, value in entry.items() if key not in _NOTES}


def tuned_model(algorithm: str, env_id: str, **changes: Any) -> Any:
    """A new model with the tuned settings, on the env that they describe, which ``get_env()`` returns.

    :param algorithm: a name such as ``"PPO2"``.
    :param changes: arguments of the algorithm, such as ``seed``, or the names with which a settings file describes
        the env, such as ``n_envs``. Each replaces the tuned value whole.
    """
    for name in changes.keys() & set(COMMAND_KEYS):
        raise ValueError(f"{name} is a setting of the command baselines-tf2 train. tuned_model only makes a new model.")
    settings = tuned_settings(algorithm, env_id) | changes | {"algorithm": algorithm_name(algorithm), "env": env_id}
    with contextlib.ExitStack() as cleanup:
        env = cleanup.enter_context(contextlib.closing(build_env(settings, None, monitor_prefix="")))
        model = new_model(settings, env)
        cleanup.pop_all()
    return model
