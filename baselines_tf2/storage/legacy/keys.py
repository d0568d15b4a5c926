"""What the keys of an old file say about its algorithm, and their spelling in release 2.10.2."""

from typing import Any, Optional

from baselines_tf2.storage.codec import Encoder
from baselines_tf2.storage.programs import constant_value
from baselines_tf2.storage.records import PACKAGE, Partial, Reference

SCHEDULE_KEYS = ("learning_rate", "cliprange", "cliprange_vf")
# The first of these keys that a file has tells its algorithm.
_TELLTALES = {
    "goal_selection_strategy": "HER",
    "noptepochs": "PPO2",
    "timesteps_per_actorbatch": "PPO1",
    "max_kl": "TRPO",
    "kfac_clip": "ACKTR",
    "replay_ratio": "ACER",
    "lr_schedule": "A2C",
    "exploration_fraction": "DQN",
    "actor_lr": "DDPG",
    "target_entropy": "SAC",
    "tau": "TD3",
}
_GONE = ("memory_policy", "nprocs", "num_procs", "reward_giver", "checkpoint_freq", "checkpoint_path", "checkpoint_dir")
# The RL Baselines Zoo defined these in its own ``utils`` package.
ZOO_POLICIES = {
    "CustomMlpPolicy": ("common", {"layers": [16]}),
    "CustomSACPolicy": ("sac", {"layers": [256, 256]}),
    "CustomDQNPolicy": ("deepq", {"layers": [64], "layer_norm": True}),
}


def infer_algorithm(data: dict[str, Any]) -> Optional[str]:
    """The class that saved these keys."""
    algorithm = next((name for key, name in _TELLTALES.items() if key in data), None)
    if algorithm == "TRPO" and data.get("using_gail") is True:
        return "GAIL"
    return "SAC" if algorithm == "TD3" and "ent_coef" in data else algorithm


def normalize_keys(stored: dict[str, Any], algorithm: Optional[str]) -> dict[str, Any]:
    """Give the keys of any release the names and meanings of the 2.10.2 constructors."""
    data = {key: value for key, value in stored.items() if key not in _GONE}
    if algorithm == "ACKTR" and "lam" in data:
        lam = data.pop("lam")
        data.setdefault("gae_lambda", None if lam == -1 else lam)  # -1 stood for no GAE
    memory_limit = data.pop("memory_limit", None)
    if memory_limit is not None:
        data.setdefault("buffer_size", memory_limit)
    for key in ("observation_range", "return_range"):
        if isinstance(data.get(key), list):
            data[key] = tuple(data[key])
    for key in SCHEDULE_KEYS:
        constant = constant_value(data.get(key))
        if constant is not None:
            data[key] = constant
    if "cliprange_vf" in data and _same(data["cliprange_vf"], data.get("cliprange")):
        data["cliprange_vf"] = None
    if data.get("policy_kwargs") is None:
        data["policy_kwargs"] = {}
    _add_zoo_recipe(data)
    return data


def _add_zoo_recipe(data: dict[str, Any]) -> None:
    policy = data.get("policy")
    if isinstance(policy, Reference) and policy.package == "utils" and policy.name in ZOO_POLICIES:
        family, arguments = ZOO_POLICIES[policy.name]
        extra = data["policy_kwargs"] if isinstance(data["policy_kwargs"], dict) else {}
        base = Reference(f"{PACKAGE}.{family}.policies", "FeedForwardPolicy")
        data["policy_recipe"] = Partial(base, (), {**arguments, "feature_extraction": "mlp", **extra})


def _same(first: Any, second: Any) -> bool:
    try:
        return Encoder().encode(first) == Encoder().encode(second)
    except TypeError:
        return False
