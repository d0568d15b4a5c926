"""The registry, and gymnasium's own environments with the old API."""

from typing import Any

from baselines_tf2.migration.gym.envs import built_in, registration
from baselines_tf2.migration.gym.envs.registration import make, register, registry, spec

__all__ = ["make", "register", "registration", "registry", "spec"]


def __getattr__(name: str) -> Any:
    return built_in.submodule(__name__, name)
