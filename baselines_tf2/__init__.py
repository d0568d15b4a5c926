"""Stable Baselines 2 on TensorFlow 2, Keras 3 and gymnasium."""

from baselines_tf2._lazy import lazy_attributes

__version__ = "0.1.0"

_ALGORITHMS = {
    "PPO2": "baselines_tf2.ppo2",
}
__all__ = list(_ALGORITHMS)
__getattr__ = lazy_attributes(__name__, _ALGORITHMS)
