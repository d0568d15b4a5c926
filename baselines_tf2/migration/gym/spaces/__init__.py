"""gymnasium's spaces, as lenient as gym 0.17's."""

from gymnasium.spaces import flatdim, flatten, flatten_space, unflatten

from baselines_tf2.migration.gym._likeness import add_submodules
from baselines_tf2.migration.gym.spaces.lenient import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Space, Tuple

__all__ = ["Box", "Dict", "Discrete", "MultiBinary", "MultiDiscrete", "Space", "Tuple"]
__all__ += ["flatdim", "flatten", "flatten_space", "unflatten"]

add_submodules(__name__, "box", "dict", "discrete", "multi_binary", "multi_discrete", "space", "tuple", "utils")
