"""RL Zoo 3's settings in our names, with Stable Baselines3's defaults where they are silent."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from baselines_tf2 import _sb3
from baselines_tf2.cli import sb3_policies
from baselines_tf2.cli.agents import algorithm_class, algorithm_name
from baselines_tf2.cli.own_code import class_entries
from baselines_tf2.cli.settings import Settings, is_atari, parse, whole_setting
from baselines_tf2.core.settings import declared

_REPLAY = {"buffer_size": 1_000_000, "learning_starts": 100, "batch_size": 256, "train_freq": 1, "gradient_steps": 1}
_DEFAULTS: dict[str, Settings] = {
    "PPO2": {"learning_rate": 3e-4, "n_steps": 2048, "batch_size": 64, "n_epochs": 10, "ent_coef": 0.0, "vf_coef": 0.5},
    "A2C": {"ent_coef": 0.0, "vf_coef": 0.5},
    "TRPO": {"learning_rate": 1e-3, "cg_max_steps": 15, "cg_damping": 0.1, "n_critic_updates": 10, "gae_lambda": 0.95},
    "DQN": {**_REPLAY, "learning_rate": 1e-4, "batch_size": 32, "train_freq": 4, "target_update_interval": 10_000},
    "DDPG": {**_REPLAY, "learning_rate": 1e-3, "tau": 0.005},
    "TD3": {**_REPLAY, "learning_rate": 1e-3},
    "SAC": {**_REPLAY, "value_network": False},
    "TQC": _REPLAY,
}
_DEFAULTS["DQN"] |= {"exploration_final_eps": 0.05, "double_q": False}
_DEFAULTS["TRPO"] |= {"n_steps": 2048}
_LSTM_DEFAULTS = {"policy": "MlpLstmPolicy", "n_steps": 128, "batch_size": 128}

_START = "the initial weights are drawn as in Stable Baselines"
#: What no setting makes the same.
_DIFFERENCES = {
    "PPO2": ["the budget is rounded down to whole rollouts, not up"],
    "TRPO": [_sb3.ABSENT[name] for name in ("batch_size", "sub_sampling_factor", "line_search_shrinking_factor")],
    "DQN": [_START, "actions before learning_starts are epsilon-greedy, not uniform", _sb3.ABSENT["max_grad_norm"]],
    "DDPG": [_START, _sb3.ABSENT["learning_starts"], "the critic takes the action after its first layer"],
    **dict.fromkeys(("SAC", "TD3", "TQC"), [_START]),
}
#: The settings that the differences above speak for, or that change nothing that is learned.
_COVERED = {
    "TRPO": ("batch_size", "sub_sampling_factor", "line_search_shrinking_factor", "line_search_max_iter"),
    "DDPG": ("learning_starts",),
}
_IDLE = ("device", "stats_window_size", "optimize_memory_usage", "sde_sample_freq", "use_sde_at_warmup")
#: For a setting that is absent here, the value at which SB3 does what we do.
_NEUTRAL = {"use_sde": False, "gae_lambda": 1, "tau": 1, "max_grad_norm": 10, "n_steps": 1, "normalize_advantage": True}
_ZOO_ONLY = {
    "vec_env_wrapper": "frame_stack and normalize are the VecEnv wrappers that train offers",
    "monitor_kwargs": "the monitor files hold returns and lengths, and progress.csv the success rate",
}
_ATARI_WRAPPER = "stable_baselines3.common.atari_wrappers.AtariWrapper"
_TIME_FEATURE = "sb3_contrib.common.wrappers.TimeFeatureWrapper"


def _is_recurrent(algorithm: Any) -> bool:
    return str(algorithm).lower() == "ppo_lstm"


def _family(algorithm: Any, settings: Settings) -> str:
    """The algorithm that trains: for HER, the inner one."""
    name = algorithm_name(algorithm)
    return algorithm_name(settings.get("model_class", name)) if name == "HER" else name


def is_written_for_sb3(algorithm: Any, sections: Sequence[Settings], has_base: bool = False) -> bool:
    """Whether a file's sections use a name of SB3's. For ``ppo``, it is enough that they use none of PPO2's own.

    :param has_base: whether they only change a preset or a saved model. The name ``ppo`` then says nothing.
    """
    if _is_recurrent(algorithm):
        return True
    if algorithm is None or any("algorithm" in section for section in sections):  # as in our own config.yml
        return False
    for section in sections:
        family = _family(algorithm, section)
        if family in _DEFAULTS:
            strange = section.keys() - declared(algorithm_class(family))
            if any(_sb3.argument_remedy(family, key) for key in strange) or sb3_policies.has_own_keys(family, section):
                return True
    own_names = {*_sb3.RENAMED["PPO2"].values(), "nminibatches"}
    return (
        str(algorithm).lower() == "ppo" and not has_base and not any(own_names & section.keys() for section in sections)
    )


def translate(given: Settings) -> Settings:
    """The settings that train as these would in RL Zoo 3. A warning says what still differs. Our own names stay."""
    if _is_recurrent(given["algorithm"]):
        given = {**_LSTM_DEFAULTS, **given, "algorithm": "PPO2"}
    family = _family(given["algorithm"], given)
    if family not in _DEFAULTS:
        raise ValueError(f"Stable Baselines3 has no {family}, so there is nothing to translate. Leave --sb3 out.")
    values: Settings = {"frame_stack": 1} if is_atari(str(given.get("env"))) else {}
    values |= {**_DEFAULTS[family], "bootstrap_truncated": True, **given}
    values["algorithm"], differences = algorithm_name(given["algorithm"]), list(_DIFFERENCES.get(family, ()))
    _hindsight(values, differences)
    _env(values)
    _train_freq(values)
    sb3_policies.translate(family, values, differences)
    if family in _OWN_STEPS:
        _OWN_STEPS[family](values, differences)
    for name, ours in _sb3.RENAMED[family].items():
        if name in values:
            values.setdefault(ours, values.pop(name))
    _drop_or_refuse(family, values)
    warnings.warn(
        f"These are Stable Baselines3's settings, so its defaults apply. Unlike there, {'; '.join(differences)}.",
        stacklevel=2,
    )
    return values


def _drop_or_refuse(family: str, values: Settings) -> None:
    for name in [name for name in values if name not in declared(algorithm_class(family))]:
        remedy = _sb3.argument_remedy(family, name) or _ZOO_ONLY.get(name)
        if remedy is None:
            continue
        value = parse(values.pop(name), names_as_text=True)
        if name not in (*_IDLE, *_COVERED.get(family, ())) and value not in (None, _NEUTRAL.get(name)):
            way_out = f"--set {name}={str(_NEUTRAL.get(name)).lower()}"
            raise ValueError(f"{name}: {value} has no counterpart: {remedy}. To train without it, add {way_out}.")


def _hindsight(values: Settings, differences: list[str]) -> None:
    if values.get("replay_buffer_class") == "HerReplayBuffer":
        options = dict(parse(values.pop("replay_buffer_kwargs", None), names_as_text=True) or {})
        values |= {key: options.pop(key) for key in ("n_sampled_goal", "goal_selection_strategy") if key in options}
        values |= {"algorithm": "HER", "model_class": values["algorithm"], "replay_buffer_class": None}
        values["replay_buffer_kwargs"] = options or None
    if values["algorithm"] == "HER":
        for name in ("online_sampling", "max_episode_length"):  # of SB3 1.0
            values.pop(name, None)
        if values.get("policy") == "MultiInputPolicy":
            values["policy"] = "MlpPolicy"
        differences.append("HER relabels steps as it stores them, so the copies count towards buffer_size")


def _env(values: Settings) -> None:
    wrappers = []
    for name, options in class_entries(values, "env_wrapper"):
        if name != _ATARI_WRAPPER:
            name = "utils.wrappers.TimeFeatureWrapper" if name == _TIME_FEATURE else name
            wrappers.append({name: dict(options)} if options else name)
        elif options or not is_atari(str(values.get("env"))):
            raise ValueError(
                f"AtariWrapper {dict(options) or 'on this env'} has no counterpart: ids with NoFrameskip or ALE/ get "
                "its default preprocessing, and no others. To train without it, add --set env_wrapper=none."
            )
    values.pop("env_wrapper", None)
    if wrappers:
        values["env_wrapper"] = wrappers
    normalize = parse(values.get("normalize"))
    if "gamma" in values and (normalize is True or isinstance(normalize, Mapping)):
        values["normalize"] = {**({} if normalize is True else normalize), "gamma": parse(values["gamma"])}


def _train_freq(values: Settings) -> None:
    given = parse(values.get("train_freq"))
    if isinstance(given, (list, tuple)):
        if list(given[1:]) != ["step"]:
            raise ValueError(
                f"train_freq: {given} has no counterpart: rounds follow a number of steps. Add --set train_freq=N, "
                "with an episode's usual length."
            )
        values["train_freq"] = given[0]


def _ppo(values: Settings, differences: list[str]) -> None:
    coefficient = parse(values["vf_coef"])
    if isinstance(coefficient, (int, float)):
        values["vf_coef"] = 2 * coefficient
        differences.append(f"vf_coef is {2 * coefficient}, for the same loss: PPO2's critic has half the squared error")
    if parse(values.get("clip_range_vf")) is None:
        values["clip_range_vf"] = -1
    else:
        differences.append("the value loss is the larger of the clipped and the unclipped one")


def _a2c(values: Settings, differences: list[str]) -> None:
    rate = values.get("learning_rate")
    if isinstance(rate, str) and rate.startswith("lin_"):
        values |= {"learning_rate": rate.removeprefix("lin_"), "lr_schedule": "linear"}
    differences += _DIFFERENCES["PPO2"]
    uses_rms_prop, epsilon = parse(values.pop("use_rms_prop", True)), parse(values.pop("rms_prop_eps", 1e-5))
    if not isinstance(epsilon, (int, float)):
        raise ValueError(f"rms_prop_eps must be a number, but it is {epsilon!r}.")
    if "optimizer" not in values and uses_rms_prop:
        values["optimizer"] = {"class": "RMSprop", "config": {"rho": 0.99, "epsilon": epsilon**2}}
        differences.append("RMSprop has the square of its epsilon under the root, not epsilon beside it")
    values.setdefault("optimizer", {"class": "Adam", "config": {"epsilon": 1e-5}})


def _trpo(values: Settings, _differences: list[str]) -> None:
    values["n_steps"] = whole_setting(values, "n_steps") * whole_setting(values, "n_envs")


def _ddpg(values: Settings, _differences: list[str]) -> None:
    values.setdefault("critic_lr", values["learning_rate"])
    values.setdefault("observation_range", [float("-inf"), float("inf")])


_OWN_STEPS: Mapping[str, Callable[[Settings, list[str]], None]] = {
    "PPO2": _ppo,
    "A2C": _a2c,
    "TRPO": _trpo,
    "DDPG": _ddpg,
}
