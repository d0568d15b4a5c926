"""Where the settings of ``train`` and ``tune`` come from: a saved model, a preset, a file and the flags."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import baselines_tf2
from baselines_tf2.cli import UserError, arguments, tuned
from baselines_tf2.cli.agents import Agent, algorithm_name, open_agent, settings_for_env
from baselines_tf2.cli.environments import named_modules, normalize_options
from baselines_tf2.cli.own_code import import_modules
from baselines_tf2.cli.settings import Settings, read_settings, whole_setting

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
    add("--hyperparams", type=path, metavar="FILE", help="settings in the RL Zoo's YAML; they override the preset's")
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
    if options.preset is not None:
        given = _preset(options.preset, given if agent is None else agent.settings | given) | given
    if agent is not None:
        given = _continuing(agent, given, options)
    elif options.statistics is not None:
        raise UserError("--statistics belongs to a saved model. Add --load MODEL.")
    return given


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
