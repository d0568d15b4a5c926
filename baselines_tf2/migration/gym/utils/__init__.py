"""Helpers for writing environments."""

from gymnasium.utils import EzPickle

from baselines_tf2.common.console_util import colorize
from baselines_tf2.migration.gym._likeness import add_submodules
from baselines_tf2.migration.gym.utils import seeding

__all__ = ["EzPickle", "colorize", "seeding"]

add_submodules(__name__, "ezpickle")
