"""One update of SAC and of TQC beside Stable-Baselines3's and sb3-contrib's, from the same weights, batch and noise.

With ``--record``, in a Python that has sb3-contrib, it writes the peers' side to one_update.npz. Without, it prints
this library's differences from that record, to which a test holds it.
"""

import sys
from pathlib import Path
from typing import Any
from unittest import mock

import gymnasium
import numpy as np

LEDGER = Path(__file__).with_suffix(".npz")
ALGORITHMS = ("SAC", "TQC")
Arrays = dict[str, np.ndarray]

_ROWS, _WIDTHS, _OBSERVED, _ACTIONS = 32, [8, 8], 3, 2
_SETTINGS = {"learning_rate": 0.01, "gamma": 0.9, "tau": 0.2, "ent_coef": "auto_0.5", "batch_size": _ROWS}
_CRITICS = {"SAC": {}, "TQC": {"n_critics": 3, "n_quantiles": 5}}
_LOG_ENT_COEF = "model/log_ent_coef:0"
_PARTS = {"critics": "model/values_fn", "actor": "model/pi", "log_ent_coef": _LOG_ENT_COEF}


class _Spaces(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-9, 9, (_OBSERVED,), np.float32)
    action_space = gymnasium.spaces.Box(-1, 1, (_ACTIONS,), np.float32)


def _batch() -> Arrays:
    generator = np.random.RandomState(0)
    widths = {"observations": _OBSERVED, "next_observations": _OBSERVED, "noise": _ACTIONS, "next_noise": _ACTIONS}
    batch = {name: generator.normal(size=(_ROWS, width)) for name, width in widths.items()}
    batch |= {"actions": generator.uniform(-1, 1, (_ROWS, _ACTIONS)), "rewards": generator.normal(size=_ROWS)}
    return {name: x.astype(np.float32) for name, x in (batch | {"dones": generator.rand(_ROWS) < 0.25}).items()}


def _peers_parameters(model: Any) -> dict[str, Any]:
    """The peer's tensors under this library's names."""
    layers = {"model/pi/dense": model.actor.mu, "model/pi/dense_1": model.actor.log_std}
    layers |= {f"model/pi/fc{index}": layer for index, layer in enumerate(model.actor.latent_pi[::2])}
    for scope, critic in (("model", model.critic), ("target", model.critic_target)):
        for number, tower in enumerate(critic.q_networks, 1):
            names = [*(f"fc{index}" for index in range(len(_WIDTHS))), f"qf{number}"]
            layers |= {f"{scope}/values_fn/qf{number}/{name}": x for name, x in zip(names, tower[::2], strict=True)}
    tensors = {f"{name}/kernel:0": x.weight for name, x in layers.items()}
    return tensors | {f"{name}/bias:0": x.bias for name, x in layers.items()} | {_LOG_ENT_COEF: model.log_ent_coef}


def peers_update(algorithm: str) -> Arrays:
    """The weights at the ``start``, and the ``losses``, ``gradients`` and ``end`` of the peer's own ``train``."""
    import sb3_contrib
    import stable_baselines3
    import torch
    from stable_baselines3.common.logger import Logger
    from stable_baselines3.common.type_aliases import ReplayBufferSamples

    def as_ours(name: str, tensor: Any) -> np.ndarray:
        array = tensor.detach().numpy().T.copy()
        return array[0] if name == _LOG_ENT_COEF else array

    cls = stable_baselines3.SAC if algorithm == "SAC" else sb3_contrib.TQC
    options = {"net_arch": _WIDTHS, **_CRITICS[algorithm]}
    model = cls("MlpPolicy", _Spaces(), buffer_size=1, policy_kwargs=options, seed=0, **_SETTINGS)
    model.set_logger(Logger(None, []))
    tensors = _peers_parameters(model)
    for name in sorted(tensors.keys() - {_LOG_ENT_COEF}):  # so that the targets differ from the critics
        torch.nn.init.normal_(tensors[name], std=0.3)
    record = {f"start {name}": as_ours(name, x) for name, x in tensors.items()}
    batch = {name: torch.from_numpy(x.reshape(_ROWS, -1)) for name, x in _batch().items()}
    columns = ("observations", "actions", "next_observations", "dones", "rewards")
    model.replay_buffer.sample = lambda *_, **__: ReplayBufferSamples(*(batch[name] for name in columns))
    with mock.patch("torch.distributions.normal._standard_normal", side_effect=[batch["noise"], batch["next_noise"]]):
        model.train(1, _ROWS)
    moments = {**model.actor.optimizer.state, **model.critic.optimizer.state, **model.ent_coef_optimizer.state}
    for name, tensor in tensors.items():
        record[f"end {name}"] = as_ours(name, tensor)
        if tensor in moments:  # After Adam's first step, its running mean is a tenth of the gradient.
            record[f"gradients {name}"] = 10 * as_ours(name, moments[tensor]["exp_avg"])
    losses = [model.logger.name_to_value[f"train/{name}_loss"] for name in ("critic", "actor", "ent_coef")]
    return record | {"losses": np.float32(losses)}


def differences(algorithm: str) -> dict[str, float]:
    """For each quantity, the largest difference from the peer's record, as a share of the peer's largest value."""
    import baselines_tf2

    with np.load(LEDGER) as file:
        peer = {name.removeprefix(f"{algorithm} "): file[name] for name in file if name.startswith(algorithm)}
    options = {"policy_kwargs": {"layers": _WIDTHS, **_CRITICS[algorithm]}, **_SETTINGS}
    options |= {"value_network": False} if algorithm == "SAC" else {}
    model = getattr(baselines_tf2, algorithm)("MlpPolicy", _Spaces(), **options)
    names = list(model.get_parameters())
    model.load_parameters({name: peer[f"start {name}"] for name in names})
    batches = {name: x[None] for name, x in _batch().items()} | {"tau": np.float32([model.tau])}
    numbers = {"gamma": model.gamma, "learning_rate": model.learning_rate, "target_entropy": model.target_entropy}
    terms = model.run_update({"batches": batches, **numbers})

    def flat(kind: str, start: str) -> np.ndarray:
        return np.concatenate([peer[f"{kind} {name}"].ravel() for name in names if name.startswith(start)])

    critic_loss = terms["critic_loss"] if algorithm == "TQC" else terms["qf1_loss"] + terms["qf2_loss"]
    losses = np.float32([critic_loss, terms["policy_loss"], terms["ent_coef_loss"]])
    pairs = {"Losses": (losses / peer["losses"], np.ones(3))}
    slots = {"critics": "critics_adam", "actor": "actor_adam", "log_ent_coef": "ent_coef_adam"}
    for part, start in _PARTS.items():
        gradient = flat("gradients", start)
        pairs[f"Gradient of `{part}`"] = 10 * model.training_state.slots[slots[part]].numpy()[: gradient.size], gradient
    pairs["New weights"] = np.concatenate([x.ravel() for x in model.get_parameters().values()]), flat("end", "")
    return {name: float(np.abs(ours - theirs).max() / np.abs(theirs).max()) for name, (ours, theirs) in pairs.items()}


if __name__ == "__main__":
    if sys.argv[1:] == ["--record"]:
        np.savez(LEDGER, **{f"{each} {name}": x for each in ALGORITHMS for name, x in peers_update(each).items()})
    else:
        for each in ALGORITHMS:
            print(each, *(f"{name}: {x:.0e}" for name, x in differences(each).items()), sep="\n  ")
