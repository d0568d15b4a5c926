"""From the RL Baselines Zoo's settings to an algorithm's keyword arguments."""

import difflib
import functools
import importlib
import sys
import warnings
from collections.abc import Callable
from typing import Any, Optional

import numpy as np
from gymnasium import spaces

import baselines_tf2
from baselines_tf2 import _sb3
from baselines_tf2.cli.agents import algorithm_class
from baselines_tf2.cli.environments import ENV_KEYS
from baselines_tf2.cli.listeners import LISTENER_KEYS
from baselines_tf2.cli.settings import Settings, check_count, parse
from baselines_tf2.core.hyperparameters import Rule
from baselines_tf2.core.settings import declared
from baselines_tf2.experience import noise
from baselines_tf2.storage.legacy.keys import ZOO_POLICIES

#: The settings that describe neither a new model nor its env.
COMMAND_KEYS = ("load", "statistics", "checkpoint_every", *LISTENER_KEYS)
#: The settings that are not for the algorithm.
RUN_KEYS = (*ENV_KEYS, "algorithm", "n_timesteps", "n_envs", "normalize", "subprocesses", *COMMAND_KEYS)
#: The hyperparameters that a model file does not bring back.
UNSAVED_KEYS = ("tensorboard_log", "expert_dataset")
_ACTION_NOISE = {"normal": noise.NormalActionNoise, "ornstein-uhlenbeck": noise.OrnsteinUhlenbeckActionNoise}


def keyword_arguments(settings: Settings, env: Any) -> dict[str, Any]:
    """The hyperparameters that the settings give, for the constructor or for ``load``."""
    algorithm = algorithm_class(settings["algorithm"])
    values = {name: _value(name, value) for name, value in settings.items() if name not in RUN_KEYS}
    known = dict(declared(algorithm))
    if "model_class" in known:
        if "model_class" in values:
            values["model_class"] = algorithm_class(values["model_class"])
        elif "load" not in settings:
            raise ValueError("HER needs an algorithm to train. Add --set model_class=sac, or dqn, td3 or ddpg.")
        inner = [values["model_class"]] if "model_class" in values else _off_policy_algorithms()
        known |= {name: rule for each in inner for name, rule in declared(each).items()}
    for name in values.keys() & known.keys():
        if isinstance(values[name], float) and _counts(known[name]):
            check_count(name, settings[name])
    if values.pop("noise_std_final", None) is not None:
        warnings.warn("noise_std_final has no effect: as in the zoo, this noise keeps its noise_std.", stacklevel=2)
    if "noise_type" in values or "noise_std" in values:
        kind, deviation = values.pop("noise_type", None), values.pop("noise_std", None)
        exploration = _noise(kind, deviation, env.action_space)
        if exploration.keys() - known:
            raise ValueError(f"{settings['algorithm']} has no use for the noise_type {kind}. Leave it out.")
        values |= exploration
    if "nminibatches" in values and "nminibatches" in known:
        values.pop("minibatch_size", None)  # which may be a preset's
    for name in sorted(values.keys() - known):
        remedy = _sb3.argument_remedy(values.get("model_class", algorithm).ALGORITHM, name)
        if remedy is not None:
            raise ValueError(f"{_sb3.answer(name, remedy)} To have all settings read as in RL Zoo 3, add --sb3.")
        guesses = difflib.get_close_matches(name, [*known, *RUN_KEYS], n=1)
        hint = f"Did you mean {guesses[0]}?" if guesses else f"It takes: {', '.join(sorted(known))}."
        raise ValueError(f"{settings['algorithm']} has no hyperparameter {name!r}. {hint}")
    return values


def _counts(rule: Optional[Rule]) -> bool:
    """Whether a hyperparameter's rule makes a number whole."""
    try:
        return rule is not None and type(rule.clean(1.0)) is int
    except ValueError:
        return False


def _off_policy_algorithms() -> list[type]:
    return [getattr(baselines_tf2, name) for name in ("DQN", "SAC", "TD3", "DDPG", "TQC")]


def _value(name: str, given: Any) -> Any:
    if name == "tensorboard_log":
        return given and str(given)
    if name == "expert_dataset":
        return importlib.import_module("baselines_tf2.gail").ExpertDataset(expert_path=str(given), verbose=0)
    value = parse(given)
    if name == "policy" and not callable(value):
        return _policy(str(value))
    if name == "policy_kwargs" and not isinstance(value or {}, dict):
        raise ValueError(f"policy_kwargs must be a mapping, such as dict(net_arch=[64, 64]), but it is {given!r}.")
    if isinstance(value, str) and value.startswith("lin_") and isinstance(parse(value[4:]), (int, float)):
        return _linear(float(value[4:]))
    return value


def _linear(start: float) -> Callable[[float], float]:
    return lambda progress_remaining: progress_remaining * start


def _policy(name: str) -> Any:
    """One of the zoo's own policies, a class of a module that is already imported, or else a registered name."""
    if name in ZOO_POLICIES:
        family, arguments = ZOO_POLICIES[name]
        base = importlib.import_module(f"baselines_tf2.{family}.policies").FeedForwardPolicy
        return functools.partial(base, feature_extraction="mlp", **arguments)
    module, _, short_name = name.rpartition(".")
    return getattr(sys.modules.get(module), short_name, name)


def _noise(kind: Any, deviation: Any, action_space: spaces.Space) -> dict[str, Any]:
    if not isinstance(deviation, (int, float)) or kind not in (*_ACTION_NOISE, "adaptive-param"):
        raise ValueError(
            f"Noise takes a noise_type ({', '.join(_ACTION_NOISE)} or adaptive-param) and a number as noise_std, "
            f"but they are {kind!r} and {deviation!r}."
        )
    if not isinstance(action_space, spaces.Box):
        raise ValueError(f"noise_type is for continuous actions, but the env has {action_space}. Leave it out.")
    if kind == "adaptive-param":
        return {"param_noise": noise.AdaptiveParamNoiseSpec(deviation, deviation)}
    return {"action_noise": _ACTION_NOISE[kind](np.zeros(action_space.shape), np.full(action_space.shape, deviation))}
