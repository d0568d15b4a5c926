"""The model that some settings describe, new or saved."""

from pathlib import Path
from typing import Any, Optional

from baselines_tf2.cli.agents import Agent, algorithm_class, open_agent
from baselines_tf2.cli.environments import normalize_options
from baselines_tf2.cli.hyperparameters import keyword_arguments
from baselines_tf2.cli.settings import Settings, is_atari
from baselines_tf2.envs.nests import is_nest


def new_model(settings: Settings, env: Any) -> Any:
    """An untrained model on an env of ``build_env``, with the policy that suits it unless the settings name one."""
    algorithm, values = algorithm_class(settings["algorithm"]), {"verbose": 0} | keyword_arguments(settings, env)
    has_parts = is_nest(env.observation_space) and "MultiInputPolicy" in algorithm.policy_aliases
    usual = "CnnPolicy" if is_atari(str(settings["env"])) else "MultiInputPolicy" if has_parts else "MlpPolicy"
    return algorithm(values.pop("policy", usual), env, **values)


def loaded_agent(settings: Settings) -> Optional[Agent]:
    """The saved model that a run starts from, if it does."""
    if "load" not in settings:
        return None
    statistics = settings.get("statistics")
    return open_agent(Path(settings["load"]), statistics=Path(statistics) if statistics else None)


def training_normalization(agent: Optional[Agent], settings: Settings) -> Optional[dict[str, Any]]:
    """The statistics with which a saved model trains on, if it has any."""
    if agent is None or not agent.normalization:
        return None
    return agent.normalization | {"training": True, **(normalize_options(settings) or {})}
