"""Where the settings of ``train`` and ``tune`` come from: a saved model, a preset, a file and the flags."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import baselines_tf2
from baselines_tf2 import _sb3
from baselines_tf2.cli import UserError, arguments, sb3_settings, tuned
from baselines_tf2.cli.agents import Agent, algorithm_name, open_agent, settings_for_env
from baselines_tf2.cli.environments import named_modules, normalize_options
from baselines_tf2.cli.own_code import import_modules
from baselines_tf2.cli.settings import Settings, read_settings, read_yaml, sections_of, whole_setting

_PRESETS = Path(__file__).with_name("presets")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options that say what to train."""
    add, count, path = parser.add_argument, arguments.count, arguments.path
    add("--algo", metavar="NAME", help=f"{', '.join(baselines_tf2.__all__).lower()}, or your own class with --import")
    arguments.add_env_arguments(parser)
    add("-n", "--timesteps", "--n-timesteps", type=count, metavar="N", help="how long to train, over all envs")
    add("--n-envs", type=count, metavar="N", help="how many copies of the env to step together")
    add("--subprocesses", action="store_true", help="step each copy in a process of its own")
    add("--seed", type=int, metavar="N", help="for the weights, the exploration and the envs")
    add("--preset", choices=sorted(entry.stem for entry in _PRESETS.iterdir()), help="ready-made settings")
    add(
        "--hyperparams",
        "--conf-file",
        type=path,
        metavar="FILE",
        help="settings in the YAML of either RL Zoo; they override the preset's",
    )
    add("--sb3", action="store_true", help="read the settings as Stable Baselines3's, although no name shows that")
    add(
        "--set",
        nargs="+",
        action="extend",
        default=[],
        type=arguments.assignment,
        metavar="NAME=VALUE",
        help="hyperparameters, such as gamma=0.98 learning_rate=lin_1e-3 normalize=true; they override the file's",
    )
    add("--eval-episodes", type=count, metavar="N", help="in each evaluation; 5 by default")


def _preset(name: str, others: Settings) -> Settings:
    if name == tuned.NAME:
        return tuned.tuned_settings(others.get("algorithm"), others.get("env"))
    return read_settings(_PRESETS / f"{name}.yml", others.get("env"))


def given_settings(options: argparse.Namespace, own_flags: Mapping[str, Any]) -> Settings:
    """What the command asks for: a loaded model's settings, under the preset's, the file's and the flags."""
    import_modules(options.imports)
    flags = {
        "algorithm": options.algo,
        "n_timesteps": options.timesteps,
        "n_envs": options.n_envs,
        "seed": options.seed,
        "subprocesses": options.subprocesses or None,
        "imports": options.imports or None,
        "eval_episodes": options.eval_episodes,
        **own_flags,
    }
    flags = dict(options.set) | {key: x for key, x in flags.items() if x is not None} | arguments.env_settings(options)
    agent = None if options.load is None else open_agent(options.load, options.env, options.statistics)
    env_id = flags.get("env", agent and agent.settings.get("env"))
    given = flags if options.hyperparams is None else read_settings(options.hyperparams, env_id) | flags
    if _are_sb3s(options, given):
        given = sb3_settings.translate(given)
    if options.preset is not None:
        given = _preset(options.preset, given if agent is None else agent.settings | given) | given
    if agent is not None:
        given = _continuing(agent, given, options)
    elif options.statistics is not None:
        raise UserError("--statistics belongs to a saved model. Add --load MODEL.")
    return given


def _are_sb3s(options: argparse.Namespace, given: Settings) -> bool:
    """Whether the flag says so, or the names in the file do, or else the algorithm's."""
    contents = {} if options.hyperparams is None else read_yaml(options.hyperparams)
    sections, has_base = list(sections_of(contents).values()) or [contents], bool(options.preset or options.load)
    if has_base and not (contents or options.sb3):
        return False
    speaks_sb3 = options.sb3 or sb3_settings.is_written_for_sb3(given.get("algorithm"), sections, has_base)
    if speaks_sb3 and has_base:
        raise UserError("Stable Baselines3's settings describe a whole new model. Leave --preset and --load out.")
    return speaks_sb3 and "algorithm" in given


def set_names(options: argparse.Namespace, settings: Settings) -> set[str]:
    """The settings that ``--set`` fixes, also under our names if it gives SB3's."""
    renamed = _sb3.RENAMED.get(algorithm_name(settings.get("model_class", settings["algorithm"])), {})
    return {renamed.get(name, name) for name, _ in options.set}


def _continuing(agent: Agent, given: Settings, options: argparse.Namespace) -> Settings:
    if algorithm_name(given.get("algorithm", agent.settings["algorithm"])) != agent.settings["algorithm"]:
        raise UserError(f"{agent.file} is a model of {agent.settings['algorithm']}, not of {given['algorithm']}.")
    if "normalize" in given and (normalize_options(given) is None) != (agent.normalization is None):
        had = "has no statistics (--statistics gives an old model's)" if agent.normalization is None else "needs it"
        raise UserError(f"normalize is {given['normalize']}, but {agent.file} {had}. Leave normalize out.")
    origin = {"load": str(agent.file.absolute()), "statistics": agent.statistics and str(agent.statistics.absolute())}
    settings = settings_for_env(agent, given, options) | origin
    return {key: value for key, value in settings.items() if key != "policy" and (value or key in given)}


def checked(settings: Settings) -> Settings:
    """The settings, if they say what to train and for how long. The modules that they name are imported."""
    needs = {"algorithm": "--algo NAME", "env": "--env ID", "n_timesteps": "--timesteps N"}
    missing = [flag for key, flag in needs.items() if key not in settings]
    if missing:
        raise UserError(f"add {' and '.join(missing)}, as in: baselines-tf2 train --algo ppo2 --env CartPole-v1 -n 1e5")
    budget = whole_setting(settings, "n_timesteps")
    import_modules(named_modules(settings))
    return settings | {"algorithm": algorithm_name(settings["algorithm"]), "n_timesteps": budget}
