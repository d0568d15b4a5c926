"""Brax tasks under the VecEnv contract.

Brax's own training wrappers are not used. Its ``AutoResetWrapper`` sends a member back to the state of its first
episode every time, and overwrites the observation that ended the episode.
"""

import ctypes.util
import os
from collections.abc import Sequence
from types import ModuleType
from typing import Any, Optional

import numpy as np
from gymnasium import spaces

from baselines_tf2._extras import require
from baselines_tf2.batched.base import BatchedVecEnv

_TIME_LIMIT = 1000  # that of brax.envs.create


def _require(module: str) -> ModuleType:
    # MuJoCo, which Brax draws with, chooses its OpenGL when it is imported, and its default needs a display.
    if not os.environ.keys() & {"MUJOCO_GL", "PYOPENGL_PLATFORM", "DISPLAY"} and ctypes.util.find_library("EGL"):
        os.environ["MUJOCO_GL"] = "egl"
    # JAX would otherwise take most of a GPU's memory before TensorFlow gets any.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    return require(module, 'brax "mujoco<4" "mujoco-mjx<4"', "A Brax task")


def make_brax_task(name: str, **kwargs: Any) -> Any:
    """A task from Brax's registry, without wrappers."""
    envs = _require("brax.envs")
    if name not in envs._envs:
        raise ValueError(f"Brax has no task {name!r}. Choose from {', '.join(sorted(envs._envs))}.")
    return envs.get_environment(name, **kwargs)


class BraxVecEnv(BatchedVecEnv):
    """Steps ``n_envs`` members of a ``brax.envs.Env``. Actions run from -1 to 1, as Brax's own trainers give them.

    :param task: for one member, without Brax's batching, episode or auto-reset wrappers.
    :param max_episode_steps: the time limit; 1000 by default.
    """

    def __init__(
        self, task: Any, n_envs: int, auto_reset: bool = True, max_episode_steps: Optional[int] = None
    ) -> None:
        _refuse_training_wrappers(task)
        self._jax = _require("jax")
        shown = self._jax.eval_shape(task.reset, self._jax.random.PRNGKey(0)).obs
        if not hasattr(shown, "shape"):
            raise ValueError("The Brax task's observations are a dict. Join them into one array in a brax Wrapper.")
        observation_space = spaces.Box(-np.inf, np.inf, shown.shape, np.float32)
        action_space = spaces.Box(-1.0, 1.0, (task.action_size,), np.float32)
        limit = _TIME_LIMIT if max_episode_steps is None else max_episode_steps
        super().__init__(task, n_envs, observation_space, action_space, auto_reset, limit)
        if hasattr(task, "sys"):
            self.metadata = {"render_modes": ["human", "rgb_array"], "render_fps": round(1 / float(task.dt), 3)}

    def _compile(self) -> None:
        jax, task, n_envs = self._jax, self.task, self.num_envs

        def select(mask: Any, chosen: Any, others: Any) -> Any:
            def rows(yes: Any, no: Any) -> Any:
                # A step may widen a type, and each change of the state's types would be compiled anew.
                return jax.numpy.where(mask.reshape(-1, *[1] * (no.ndim - 1)), yes, no).astype(no.dtype)

            return jax.tree.map(rows, chosen, others)

        def start(seed: Any) -> Any:
            state = jax.vmap(task.reset)(jax.random.split(seed.astype(np.uint32), n_envs))
            return jax.tree.map(lambda part: part.astype(part.dtype), state)  # No type stays weak, for that reason.

        def advance(state: Any, actions: Any, running: Any) -> tuple[Any, ...]:
            following = jax.vmap(task.step)(state, actions)
            return select(running, following, state), following.obs, following.reward, following.done

        self._starting, self._selecting, self._advancing = jax.jit(start), jax.jit(select), jax.jit(advance)

    def _start(self, seed: np.ndarray) -> tuple[Any, np.ndarray]:
        state = self._starting(seed)
        return state, np.array(state.obs, np.float32)

    def _restart(self, state: Any, mask: np.ndarray, seed: np.ndarray) -> tuple[Any, np.ndarray]:
        fresh, observations = self._start(seed)
        return self._selecting(mask, fresh, state), observations

    def _advance(self, state: Any, actions: np.ndarray, running: np.ndarray, seed: np.ndarray) -> tuple[Any, ...]:
        state, observations, rewards, dones = self._advancing(state, actions, running)
        return state, np.array(observations, np.float32), np.array(rewards, np.float32), np.array(dones, bool)

    def render_members(self, indices: list[int]) -> Sequence[np.ndarray]:
        if not hasattr(self.task, "sys"):
            raise NotImplementedError("The Brax task has no physical system to draw.")
        physics = self._jax.device_get(self._require_state().pipeline_state)
        members = [self._jax.tree.map(lambda part, index=index: part[index], physics) for index in indices]
        model, mujoco = self.task.sys.mj_model, _require("mujoco")
        try:  # A task's first camera follows the body, where it has one.
            return self.task.render(members, camera=model.camera(0).name if model.ncam else None)
        except (mujoco.FatalError, ImportError, AttributeError) as error:
            raise RuntimeError(
                f"MuJoCo could not draw the Brax task ({error}). Without a display it needs EGL (on Debian: apt "
                "install libegl1 libgl1-mesa-dri), and MUJOCO_GL=egl if it is imported before the env is made."
            ) from error


def _refuse_training_wrappers(task: Any) -> None:
    envs = _require("brax.envs")
    if not isinstance(task, envs.Env):
        raise TypeError(f"Expected a brax.envs.Env, but got {task!r}. By name: make_batched_env('brax:<task>').")
    while isinstance(task, envs.Wrapper):
        if type(task).__module__ == envs.training.__name__:
            raise ValueError(
                f"The task is inside Brax's {type(task).__name__}, but BraxVecEnv batches and restarts members "
                "itself. Make it with brax.envs.get_environment, not brax.envs.create."
            )
        task = task.env
