"""``train`` under ``mpirun``: all processes train one model, and the first keeps the run folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from baselines_tf2.cli import UserError
from baselines_tf2.cli.agents import algorithm_class
from baselines_tf2.cli.settings import Settings, flag_setting
from baselines_tf2.core.on_policy import ActorCriticRLModel
from baselines_tf2.core.settings import declared
from baselines_tf2.engine import launcher
from baselines_tf2.engine.group import launched_group


def from_first_rank(function: Callable[[], Any]) -> Any:
    """What the function returns in the first process. If it raises there, that one does, and the others get None."""
    group, result = launched_group(), None
    try:
        result = None if group.rank else function()
    finally:
        result = group.broadcast(result)
    return result


def in_any_rank(condition: bool) -> bool:
    """Whether any process says so."""
    return any(launched_group().gather(condition))


def together(settings: Settings) -> Settings:
    """The settings with which all processes of a launcher train one model."""
    if not launcher.has_peers():
        return settings
    algorithm = algorithm_class(settings.get("model_class", settings["algorithm"]))
    if "data_parallel" in declared(algorithm):
        settings = {**settings, "data_parallel": flag_setting({"data_parallel": True, **settings}, "data_parallel")}
    if not settings.get("data_parallel", algorithm.data_parallel):
        raise UserError(
            f"{algorithm.__name__} would train a model in each process. Under mpirun, train takes TRPO, PPO1, GAIL, "
            "DDPG, and PPO2 with data_parallel on. For the others, use --n-envs N --subprocesses."
        )
    return settings


def episode_folder(folder: Path, settings: Settings) -> Path:
    """Where this process's monitor files go. Only on-policy models count the steps of all, so only those share one."""
    if not launcher.rank() or issubclass(algorithm_class(settings["algorithm"]), ActorCriticRLModel):
        return folder
    own = folder / launcher.suffix().lstrip("-")
    own.mkdir(exist_ok=True)
    return own
