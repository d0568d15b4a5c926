"""The env that some settings describe, wrapped in the RL Baselines Zoo's order."""

import functools
import importlib
import inspect
from collections.abc import Mapping
from typing import Any, Optional

import gymnasium

from baselines_tf2.bench import Monitor
from baselines_tf2.cli.own_code import class_entries, import_modules, named_class
from baselines_tf2.cli.settings import Settings, flag_setting, is_atari, parse, whole_setting
from baselines_tf2.cli.zoo_wrappers import ZOO_WRAPPERS
from baselines_tf2.envs.atari_wrappers import make_atari, wrap_deepmind
from baselines_tf2.envs.env_api import GymnasiumView, current_id, make_env
from baselines_tf2.envs.vec_env import DummyVecEnv, SubprocVecEnv, VecEnv, VecFrameStack, VecNormalize

#: The settings that decide what a model sees, apart from ``normalize``.
ENV_KEYS = ("env", "env_kwargs", "env_wrapper", "frame_stack", "imports")
_ATARI_FRAMES = 4


def named_modules(settings: Settings) -> list[str]:
    """The modules that making this env would import."""
    in_id = str(settings.get("env", "")).split(":")[:-1]
    wrappers = class_entries(settings, "env_wrapper")
    of_wrappers = [name.rpartition(".")[0] for name, _ in wrappers if name not in ZOO_WRAPPERS]
    imports = settings.get("imports", [])
    return list(dict.fromkeys(map(str, [*(imports if isinstance(imports, list) else [imports]), *in_id, *of_wrappers])))


def normalize_options(settings: Settings) -> Optional[dict[str, Any]]:
    """The arguments that ``normalize`` gives to VecNormalize, or None if it is off."""
    value = parse(settings.get("normalize"))
    if value in (None, False, True):
        return {} if value else None
    known = list(inspect.signature(VecNormalize).parameters)[1:]
    kinds = dict.fromkeys(known, (int, float)) | {"norm_obs_keys": (list, tuple, str)}
    if not isinstance(value, dict) or not all(isinstance(value[key], kinds.get(key, ())) for key in value):
        raise ValueError(f"normalize must be true, false or a mapping of {', '.join(known)}, but it is {value!r}.")
    return value


def _make_member(settings: Settings, monitor_file: Optional[str]) -> Any:
    import_modules(named_modules(settings))
    env_id, arguments = current_id(str(settings["env"])), parse(settings.get("env_kwargs")) or {}
    if is_atari(env_id):
        if arguments:
            raise ValueError("Atari games are made with fixed arguments. Leave env_kwargs out.")
        training = monitor_file is not None
        env = wrap_deepmind(
            Monitor(make_atari(env_id), monitor_file or None), episode_life=training, clip_rewards=training
        )
    else:
        env = make_env(env_id, **arguments)
    for name, options in class_entries(settings, "env_wrapper"):
        wrapper = ZOO_WRAPPERS.get(name) or named_class("env_wrapper", name, gymnasium.Wrapper)
        env = wrapper(GymnasiumView(env), **options)
    return env if is_atari(env_id) else Monitor(env, monitor_file or None)


def _flat_goals(env: VecEnv) -> VecEnv:
    return importlib.import_module("baselines_tf2.her.normalization").flat_goal_env(env)


def build_env(
    settings: Settings, normalization: Optional[Mapping[str, Any]], monitor_prefix: Optional[str] = None
) -> VecEnv:
    """Make ``n_envs`` members.

    :param normalization: the state of a VecNormalize. Without it, ``normalize`` may ask for a fresh one.
    :param monitor_prefix: how the paths of a training's monitor files start, or "" for none. Without it the env is for
        scoring: Atari episodes are whole games, and their rewards are not clipped.
    """
    files = [monitor_prefix and f"{monitor_prefix}{index}" for index in range(whole_setting(settings, "n_envs"))]
    kind = SubprocVecEnv if flag_setting(settings, "subprocesses") else DummyVecEnv
    env = kind([functools.partial(_make_member, settings, file) for file in files])
    options = normalize_options(settings)
    # HER's flat observations are normalized as a whole, unless some of their parts are chosen.
    has_goals, by_parts = settings["algorithm"] == "HER", "norm_obs_keys" in (normalization or options or {})
    if has_goals and not by_parts:
        env = _flat_goals(env)
    if normalization is not None:
        env = VecNormalize.from_state(normalization, env)
    elif options is not None:
        env = VecNormalize(env, **options)
    if has_goals and by_parts:
        env = _flat_goals(env)
    n_frames = whole_setting(settings, "frame_stack", _ATARI_FRAMES if is_atari(str(settings["env"])) else 1)
    return VecFrameStack(env, n_frames) if n_frames > 1 else env


def scoring_env(settings: Settings, normalization: Optional[Mapping[str, Any]]) -> VecEnv:
    """One member, whose statistics are frozen and whose rewards are its own."""
    frozen = {**normalization, "training": False, "norm_reward": False} if normalization else None
    return build_env(settings | {"n_envs": 1}, frozen)
