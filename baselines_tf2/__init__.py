"""Stable Baselines 2 on TensorFlow 2, Keras 3 and gymnasium."""

from baselines_tf2._lazy import lazy_attributes
from baselines_tf2._moved import install as _keep_former_paths
from baselines_tf2.tf1.finder import install as _add_old_names

__version__ = "0.2.0"

_ALGORITHMS = {
    "A2C": "baselines_tf2.a2c",
    "ACER": "baselines_tf2.acer",
    "ACKTR": "baselines_tf2.acktr",
    "DDPG": "baselines_tf2.ddpg",
    "DQN": "baselines_tf2.deepq",
    "HER": "baselines_tf2.her",
    "GAIL": "baselines_tf2.gail",
    "PPO1": "baselines_tf2.ppo1",
    "PPO2": "baselines_tf2.ppo2",
    "SAC": "baselines_tf2.sac",
    "TD3": "baselines_tf2.td3",
    "TQC": "baselines_tf2.tqc",
    "TRPO": "baselines_tf2.trpo_mpi",
}
_PRESETS = dict.fromkeys(("tuned_model", "tuned_settings"), "baselines_tf2.cli.tuned")
__all__ = list(_ALGORITHMS)
__getattr__ = lazy_attributes(__name__, _ALGORITHMS | _PRESETS)
_add_old_names()
_keep_former_paths()
