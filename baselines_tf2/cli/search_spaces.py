"""What ``tune`` searches: for each hyperparameter, a list of choices or a range."""

import json
from collections.abc import Container
from pathlib import Path
from typing import Any

from baselines_tf2.cli.agents import algorithm_class
from baselines_tf2.cli.settings import Settings, check_count, is_atari, parse, read_yaml

Space = dict[str, Any]


def _between(low: float, high: float) -> dict[str, Any]:
    return {"low": low, "high": high, "log": True}


_GAMMA = {"gamma": [0.9, 0.95, 0.98, 0.99, 0.995, 0.999]}
_LAMBDA = [0.8, 0.9, 0.95, 0.98, 1.0]
_RATE, _ENTROPY = _between(1e-5, 3e-3), _between(1e-6, 0.05)
_WIDTHS = ([64, 64], [128, 128], [256, 256])
_ON_POLICY = _GAMMA | {"policy_kwargs.net_arch": [[{"pi": x, "vf": x}] for x in _WIDTHS]}
_SHORT_ROLLOUTS = _ON_POLICY | {"n_steps": [5, 8, 16, 32, 64], "learning_rate": _RATE, "ent_coef": _ENTROPY}
_OFF_POLICY = _GAMMA | {"policy_kwargs.layers": list(_WIDTHS), "batch_size": [32, 64, 128, 256]}
_TARGETS = _OFF_POLICY | {"tau": _between(1e-3, 0.05)}
_SOFT = _TARGETS | {"learning_rate": _RATE, "learning_starts": [100, 1000]}
_NOISE = {"noise_type": ["normal", "ornstein-uhlenbeck"], "noise_std": _between(0.03, 0.6)}
_DEFAULTS: dict[str, Space] = {
    "A2C": _SHORT_ROLLOUTS | {"vf_coef": _between(0.1, 1.0), "lr_schedule": ["constant", "linear"]},
    "ACER": _SHORT_ROLLOUTS | {"replay_ratio": [0, 1, 4, 8]},
    "ACKTR": _SHORT_ROLLOUTS | {"learning_rate": _between(0.01, 0.5), "vf_coef": _between(0.1, 1.0)},
    "PPO1": {
        **_ON_POLICY,
        "timesteps_per_actorbatch": [256, 512, 1024, 2048],
        "optim_stepsize": _RATE,
        "optim_epochs": [3, 5, 10],
        "entcoeff": _ENTROPY,
        "lam": _LAMBDA,
    },
    "PPO2": {
        **_ON_POLICY,
        "n_steps": [32, 64, 128, 256, 512, 1024, 2048],
        "minibatch_size": [32, 64, 128, 256],
        "noptepochs": [3, 5, 10, 20],
        "learning_rate": _RATE,
        "ent_coef": _ENTROPY,
        "cliprange": [0.1, 0.2, 0.3, 0.4],
        "lam": _LAMBDA,
    },
    "TRPO": {
        **_ON_POLICY,
        "timesteps_per_batch": [256, 512, 1024, 2048, 4096],
        "max_kl": _between(1e-3, 0.1),
        "vf_stepsize": _RATE,
        "vf_iters": [3, 5, 10],
        "lam": _LAMBDA,
    },
    "DQN": {
        **_OFF_POLICY,
        "learning_rate": _RATE,
        "exploration_fraction": _between(0.02, 0.5),
        "exploration_final_eps": _between(0.005, 0.2),
        "target_network_update_freq": [10, 100, 500, 1000, 5000],
        "train_freq": [1, 4, 8],
    },
    "DDPG": _TARGETS | _NOISE | {"actor_lr": _RATE, "critic_lr": _RATE},
    "SAC": _SOFT,
    "TD3": _SOFT | _NOISE,
    "TQC": _SOFT | {"top_quantiles_to_drop_per_net": [0, 1, 2, 5]},
    "HER": {"n_sampled_goal": [1, 2, 4, 8], "goal_selection_strategy": ["future", "final", "episode"]},
}
# Settings that leave a searched one without effect.
_OVERRULED_BY = {"minibatch_size": "nminibatches"}


def default_space(settings: Settings, fixed: Container[str]) -> Space:
    """The algorithm's usual space, less the ``fixed`` settings. Widths are searched only for the default MLP."""
    names = [algorithm_class(settings[key]).ALGORITHM for key in ("model_class", "algorithm") if key in settings]
    if not all(name in _DEFAULTS for name in names):
        raise ValueError(f"{settings['algorithm']} has no default search space. Give one with --space FILE.")
    space = {key: x for name in names for key, x in _DEFAULTS[name].items()}
    has_mlp = settings.get("policy", "MlpPolicy") == "MlpPolicy" and not is_atari(str(settings["env"]))
    return {
        key: x
        for key, x in space.items()
        if key.partition(".")[0] not in fixed and _OVERRULED_BY.get(key) not in fixed and (has_mlp or "." not in key)
    }


def read_space(path: Path) -> Space:
    """The space in a YAML file."""
    return {key: _checked(key, given) for key, given in read_yaml(path).items()}


def _checked(key: str, given: Any) -> Any:
    for item in given.values() if isinstance(given, dict) else given if isinstance(given, list) else ():
        check_count(key, item)
    entry = parse(given, names_as_text=True)
    if isinstance(entry, list) and entry:
        return entry
    if isinstance(entry, dict) and entry.keys() <= {"low", "high", "log"}:
        low, high, log = entry.get("low"), entry.get("high"), entry.get("log", False)
        if {type(low), type(high)} <= {int, float} and isinstance(log, bool) and low < high and (low > 0 or not log):
            return entry
    raise ValueError(
        f"In the search space, {key} is {given!r}. Give choices, as in [32, 64], or a range, as in "
        "{low: 1e-5, high: 1e-3, log: true}, where low is below high, and above 0 with log."
    )


def _label(choice: Any) -> Any:
    """Optuna stores only scalars."""
    return json.dumps(choice) if isinstance(choice, (list, tuple, dict)) else choice


def _suggestion(trial: Any, key: str, entry: Any) -> Any:
    if isinstance(entry, list):
        choices = {_label(choice): choice for choice in entry}
        return choices[trial.suggest_categorical(key, list(choices))]
    is_whole = isinstance(entry["low"], int) and isinstance(entry["high"], int)
    return (trial.suggest_int if is_whole else trial.suggest_float)(key, **entry)


def sampled(settings: Settings, space: Space, trial: Any) -> Settings:
    """The settings with a trial's values. A name such as ``policy_kwargs.layers`` is an entry of a mapping."""
    overruling = [_OVERRULED_BY.get(key) for key in space]
    settings = {key: x for key, x in settings.items() if key not in overruling}
    for key, entry in space.items():
        (name, _, inner), value = key.partition("."), _suggestion(trial, key, entry)
        others = parse(settings.get(name), names_as_text=True) if inner else None
        settings[name] = {**(others if isinstance(others, dict) else {}), inner: value} if inner else value
    return settings
