"""Environments that step thousands of members at once."""

from baselines_tf2._lazy import lazy_attributes
from baselines_tf2.batched.making import make_batched_env

_HOMES = {
    "BraxVecEnv": "baselines_tf2.batched.brax_vec_env",
    "TensorEnv": "baselines_tf2.batched.tensor_env",
    "TensorVecEnv": "baselines_tf2.batched.tensor_vec_env",
}
__getattr__ = lazy_attributes(__name__, _HOMES)
__all__ = ["make_batched_env", *_HOMES]
