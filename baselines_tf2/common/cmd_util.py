"""Ready-made ways to build environments, and the argument parsers of the classic training scripts."""

import argparse
import functools
import os
from collections.abc import Callable, Mapping
from typing import Any, Optional, Union

import gymnasium
from gymnasium.wrappers import FilterObservation, FlattenObservation

from baselines_tf2 import logger
from baselines_tf2.bench import Monitor
from baselines_tf2.common.env_api import GymnasiumView, OldApiView, current_id, make_env
from baselines_tf2.common.env_layers import Resetter, is_env
from baselines_tf2.common.misc_util import mpi_rank_or_zero, set_global_seeds
from baselines_tf2.common.vec_env import DummyVecEnv, SubprocVecEnv, VecEnv


def make_vec_env(
    env_id: Union[str, Callable[..., Any]],
    n_envs: int = 1,
    seed: Optional[int] = None,
    start_index: int = 0,
    monitor_dir: Union[None, str, os.PathLike] = None,
    wrapper_class: Optional[Callable[[Any], Any]] = None,
    env_kwargs: Optional[Mapping[str, Any]] = None,
    vec_env_cls: Optional[Callable[..., VecEnv]] = None,
    vec_env_kwargs: Optional[Mapping[str, Any]] = None,
) -> VecEnv:
    """Build a VecEnv whose members each have a :class:`Monitor`.

    :param env_id: a registered id, or a class or function that makes one environment.
    :param seed: each member and its action space get this plus the member's rank.
    :param start_index: the rank of the first member.
    :param monitor_dir: the folder for ``<rank>.monitor.csv``; None writes no files.
    :param wrapper_class: applied to each member, outside its Monitor.
    :param env_kwargs: for the environment's constructor.
    :param vec_env_cls: :class:`DummyVecEnv` by default.
    :param vec_env_kwargs: for ``vec_env_cls``.
    """
    if isinstance(env_id, str):
        create = functools.partial(make_env, current_id(env_id))
    elif callable(env_id):
        create = env_id
    else:
        raise TypeError(
            f"make_vec_env creates its environments, so it needs an id, a class or a function, not {env_id!r}. "
            "For one that exists, use DummyVecEnv([lambda: env])."
        )
    if n_envs < 1:
        raise ValueError(f"n_envs must be at least 1, not {n_envs}.")

    def build(rank: int) -> Any:
        log = None if monitor_dir is None else os.path.join(monitor_dir, f"{rank}.{Monitor.EXT}")
        env = Monitor(create(**(env_kwargs or {})), log)
        if seed is not None:
            env.seed(seed + rank)
            env.action_space.seed(int(seed + rank))
        return env if wrapper_class is None else wrapper_class(env)

    factories = [functools.partial(build, start_index + index) for index in range(n_envs)]
    return (vec_env_cls or DummyVecEnv)(factories, **(vec_env_kwargs or {}))
