"""RL Zoo 3's ``policy_kwargs`` in our names. PyTorch's classes are only read as names."""

from collections.abc import Mapping
from typing import Any

from baselines_tf2 import _sb3
from baselines_tf2.cli.settings import Settings, parse

_ACTIVATIONS = ("relu", "tanh", "elu", "gelu", "silu", "selu", "sigmoid", "softplus", "mish")
#: The off-policy algorithms' default widths, for vectors and behind the Nature CNN.
_WIDTHS = {
    "DQN": ([64, 64], []),
    **dict.fromkeys(("SAC", "TQC"), ([256, 256], [256, 256])),
    **dict.fromkeys(("TD3", "DDPG"), ([400, 300], [256, 256])),
}
_ONE_LSTM = ("shared_lstm", "enable_critic_lstm")
# SB3 reads these only with gSDE, which is refused by its own name.
_SDE_ONLY = ("use_expln", "full_std", "clip_mean")
_BUILT_IN = {f"{kind}{memory}Policy" for kind in ("Mlp", "Cnn", "MultiInput") for memory in ("", "Lstm")}


def _options(settings: Settings) -> dict[str, Any]:
    options = parse(settings.get("policy_kwargs"), names_as_text=True) or {}
    if not isinstance(options, dict):
        raise ValueError(f"policy_kwargs must be a mapping, such as dict(net_arch=[64, 64]), but it is {options!r}.")
    return options


def has_own_keys(family: str, settings: Settings) -> bool:
    """Whether ``policy_kwargs`` has a key that only SB3's policies of this algorithm take."""
    try:
        options = _options(settings)
    except ValueError:  # which is raised again if this section is the one that trains
        return False
    has_own_widths = "net_arch" in options and (family in _WIDTHS or isinstance(options["net_arch"], Mapping))
    is_built_in = str(settings.get("policy", "MlpPolicy")) in _BUILT_IN  # A user's policy may take any key.
    return is_built_in and (has_own_widths or "activation_fn" in options or "optimizer_class" in options)


def translate(family: str, values: Settings, differences: list[str]) -> None:
    """Replace ``policy_kwargs`` among the values, and add to the list of what differs."""
    options, policy = _options(values), str(values.get("policy", "MlpPolicy"))
    if "activation_fn" in options:
        options["act_fun"] = _activation(options.pop("activation_fn"))
    if family == "A2C" and options.get("optimizer_class") == "RMSpropTFLike":  # which is A2C's own here
        del options["optimizer_class"]
        given = dict(options.pop("optimizer_kwargs", {}))
        values |= {"optimizer": None, "epsilon": given.pop("eps", 1e-10)} | given
    if family in _WIDTHS:
        _off_policy(family, policy, options)
    elif "Lstm" in policy:
        _recurrent(policy, options)
        differences.append("actor and critic share one LSTM, and a minibatch holds whole envs")
    elif "net_arch" in options:
        towers = _towers(options["net_arch"])
        options["net_arch"] = [towers]
        if "Cnn" in policy and any(towers.values()):
            raise ValueError("net_arch behind a CnnPolicy has no counterpart: the CNN feeds both heads. Leave it out.")
    neutral = {"n_critics": 1 if family == "DDPG" else 2, "n_lstm_layers": 1, "normalize_images": True}
    neutral |= {"share_features_extractor": family not in _WIDTHS, "squash_output": False}
    for key in [key for key in options if key in _sb3.POLICY_KEYS and key != "net_arch"]:
        if key in _SDE_ONLY or (key in neutral and options[key] == neutral[key]):
            del options[key]
        elif (family, key) != ("TQC", "n_critics"):
            raise ValueError(f"{key}={options[key]} in policy_kwargs has no counterpart: {_sb3.POLICY_KEYS[key]}.")
    if options or "policy_kwargs" in values:
        values["policy_kwargs"] = options


def _activation(name: Any) -> str:
    ours = str(name).rpartition(".")[2].lower()
    if ours not in _ACTIVATIONS:
        raise ValueError(f"activation_fn={name} has no counterpart. Choose from {', '.join(_ACTIVATIONS)}.")
    return ours


def _towers(net_arch: Any) -> dict[str, Any]:
    """In SB3 a list gives the widths of two separate towers, where here it would give shared layers."""
    if isinstance(net_arch, list) and len(net_arch) == 1 and isinstance(net_arch[0], Mapping):
        net_arch = net_arch[0]
    return dict(net_arch) if isinstance(net_arch, Mapping) else {"pi": net_arch, "vf": net_arch}


def _recurrent(policy: str, options: dict[str, Any]) -> None:
    """SB3's LSTM comes before the towers."""
    for key in _ONE_LSTM:
        options.pop(key, None)
    if "lstm_hidden_size" in options:
        options["n_lstm"] = options.pop("lstm_hidden_size")
    if "Cnn" not in policy or "net_arch" in options:
        options["net_arch"] = ["lstm", _towers(options.get("net_arch", [64, 64]))]


def _off_policy(family: str, policy: str, options: dict[str, Any]) -> None:
    widths = options.pop("net_arch", _WIDTHS[family]["Cnn" in policy])
    if isinstance(widths, Mapping):
        if widths.get("pi") != widths.get("qf"):
            raise ValueError(
                f"net_arch={widths} has no counterpart: actor and critics share their widths. Give a list."
            )
        widths = widths.get("pi")
    options.setdefault("layers", widths)
    options.pop("log_std_init", None)  # also only for gSDE
    if family == "DQN":
        options.setdefault("dueling", False)
