"""A gymnasium ``VectorEnv`` under the VecEnv contract."""

from collections.abc import Mapping, Sequence
from typing import Any, Optional

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorActionWrapper, VectorObservationWrapper, VectorRewardWrapper
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array, iterate

from baselines_tf2.envs.action_masks import TERMINAL_MASK
from baselines_tf2.envs.casts import Caster
from baselines_tf2.envs.env_layers import layers, parameter_names
from baselines_tf2.envs.env_rendering import render_env
from baselines_tf2.envs.env_wrappers import leave_episodes_to_monitor
from baselines_tf2.envs.nests import leaves, map_leaves
from baselines_tf2.envs.vec_env.base_vec_env import Indices, StepResult, VecEnv, choose_seed
from baselines_tf2.envs.vec_env.gymnasium_masks import VectorMasks
from baselines_tf2.envs.vec_env.gymnasium_resets import (
    reset_members,
    row_counts,
    spend_pending_resets,
    warn_of_lost_lives,
)
from baselines_tf2.envs.vec_env.infos import Ends, LazyInfos, copy_info, pass_info
from baselines_tf2.envs.vec_env.supersuit_env import SuperSuitEnv
from baselines_tf2.envs.vec_env.util import copy_batch, map_arrays, put, stack_observations, take

# What vector wrappers have in order to be wrappers. Under these names, the members' attributes are meant.
_MACHINERY = {"env", *dir(VectorObservationWrapper), *dir(VectorActionWrapper), *dir(VectorRewardWrapper)}


class GymnasiumVecEnv(VecEnv):
    """Adapts a gymnasium ``VectorEnv``, in any autoreset mode, also EnvPool's, ale-py's and SuperSuit's.

    Members that gymnasium would restart on the next step, or never, are restarted at once through its
    ``reset_mask`` option, so no step is ever spent on a reset.

    :param auto_reset: if False, finished members are shown as waiting, although gymnasium goes on stepping them.
    """

    def __init__(self, vector_env: gymnasium.vector.VectorEnv, auto_reset: bool = True) -> None:
        if not hasattr(vector_env, "single_observation_space"):
            vector_env = SuperSuitEnv(vector_env)
        super().__init__(vector_env.num_envs, vector_env.single_observation_space, vector_env.single_action_space)
        self.vector_env: Any = vector_env
        self.auto_reset = auto_reset
        self.metadata = vector_env.metadata
        mode = getattr(vector_env.unwrapped, "autoreset_mode", None) or self.metadata.get("autoreset_mode")
        self._same_step = mode in (AutoresetMode.SAME_STEP, AutoresetMode.SAME_STEP.value)
        self._seed: Optional[int] = None
        self._actions: Any = None
        self._latest: Any = None  # What gymnasium last showed, waiting members included.
        self._shown: Any = None
        self._waiting = np.zeros(self.num_envs, bool)
        self._truncated = np.zeros(self.num_envs, bool)
        self._waiting_masks: dict[int, np.ndarray] = {}
        self._monitored = False
        self._frames: list[Any] = [None] * self.num_envs
        self._caster = Caster("The actions", f"Give step() actions from {self.action_space}.")
        self._masks = VectorMasks(vector_env)
        self._has_objects = any(leaf.shape is None for leaf in leaves(self.observation_space).values())
        *self._wrappers, base = layers(vector_env)
        if self._wrappers and hasattr(base, "call") and any(base.call("has_wrapper_attr", "reports_episodes")):
            for wrapper in self._wrappers:
                leave_episodes_to_monitor(wrapper)

    def seed(self, seed: Optional[int] = None) -> list[Any]:
        self._seed = choose_seed(seed)
        return [[self._seed + index] for index in range(self.num_envs)]

    def reset(self) -> Any:
        seed, self._seed = self._seed, None
        observations, infos = self.vector_env.reset(seed=seed)
        self._shown = self._latest = self._copied(observations)
        if row_counts(self._shown) - {self.num_envs}:
            raise ValueError(
                f"{type(self.vector_env.unwrapped).__name__} has {self.num_envs} members, but gave "
                f"{min(row_counts(self._shown))} observations. Each step must have one for each member: leave out "
                "batch_size, and use a task with one player."
            )
        self._masks.infos, self._masks.restarts = infos, []
        self._waiting = np.zeros(self.num_envs, bool)
        return copy_batch(self._shown)

    def reset_envs(self, indices: Indices) -> Any:
        chosen = self._get_indices(indices)
        mask = np.zeros(self.num_envs, bool)
        mask[chosen] = True
        if self._latest is None or mask.all():
            self.reset()
        elif chosen:
            self._restart(mask)
            self._shown = _choose(mask, self._latest, self._shown)
            self._waiting = self._waiting & ~mask
        return take(self._shown, chosen)

    def step_async(self, actions: Any) -> None:
        space = self.action_space
        if space.shape is None:
            self._actions = concatenate(space, actions, create_empty_array(space, self.num_envs))
        else:
            actions = np.array(actions)  # A copy, since envs scale theirs in place.
            self._actions = actions if isinstance(space, gymnasium.spaces.Box) else self._caster(actions, space.dtype)

    def step_wait(self) -> StepResult:
        observations, rewards, terminated, truncated, batched_infos = self.vector_env.step(self._actions)
        self._latest = last = self._copied(observations)
        ended = np.logical_or(terminated, truncated)
        waiting = self._waiting
        rewards = np.where(waiting, 0, rewards).astype(np.float32)
        truncated = np.where(waiting, self._truncated, np.logical_and(truncated, np.logical_not(terminated)))
        keep = copy_info if ended.any() else pass_info
        batched_infos = keep(batched_infos) if isinstance(batched_infos, Mapping) else list(map(keep, batched_infos))
        self._masks.infos, self._masks.restarts, last_masks = batched_infos, [], {}
        if ended.any():
            if self._tracks_masks:
                last_masks = self._last_masks(ended & ~waiting)
            if self._same_step:
                last = self._final_observations(_final_entries(batched_infos), ended)
            else:
                spend_pending_resets(self.vector_env.unwrapped, ended)
                warn_of_lost_lives(self.vector_env.unwrapped, terminated, batched_infos)
                self._restart(ended, self._actions)
        dones = ended | waiting
        if self.auto_reset:
            self._shown = self._latest
        else:
            self._shown = last = _choose(waiting, self._shown, last)
            self._waiting, self._truncated = dones, truncated
            self._waiting_masks = last_masks = {**self._waiting_masks, **last_masks}

        def build(index: int) -> dict[str, Any]:
            info = {} if waiting[index] else _member_info(batched_infos, index)
            if dones[index]:
                info.pop("final_obs", None)
                info.update(info.pop("final_info", {}))
                if index in last_masks:
                    info[TERMINAL_MASK] = last_masks[index]
            return info

        self._monitored = self._monitored or _may_report_episodes(batched_infos)
        ends = Ends(dones, truncated, last, self._monitored)
        return copy_batch(self._shown), rewards, dones.copy(), LazyInfos(self.num_envs, build, ends)

    def _copied(self, observations: Any) -> Any:
        """A batch of our own, in which a part such as Text is an array of objects."""
        if self._has_objects:
            observations = map_leaves(self._as_array, self.observation_space, observations)
        return copy_batch(observations)

    def _as_array(self, leaf: gymnasium.Space, batch: Any) -> Any:
        if leaf.shape is not None:
            return batch
        return np.fromiter(iterate(batch_space(leaf, self.num_envs), batch), object, self.num_envs)

    def _member_masks(self) -> Any:
        return self._masks.current()  # Gymnasium goes on stepping the members that wait, so theirs count too.

    def _member_name(self, index: int) -> str:
        return self._masks.name(index)

    def _last_masks(self, ended: np.ndarray) -> dict[int, np.ndarray]:
        masks, last_row = self._masks.last(ended, self._same_step), self._mask_layout.last_row
        found = {}
        for index in np.flatnonzero(ended).tolist():
            try:
                found[index] = last_row(masks[index], "")
            except ValueError as error:  # The name may have to be fetched from a worker.
                raise ValueError(f"{self._member_name(index)}{error}") from None
        return found

    def _final_observations(self, finals: Any, ended: np.ndarray) -> Any:
        if isinstance(finals, np.ndarray) and finals.dtype == object:
            finals = stack_observations(self.observation_space, list(finals[ended]))
        else:
            finals = take(finals, ended)
        return put(self._latest, ended, finals)

    def _restart(self, mask: np.ndarray, actions: Any = None) -> None:
        started, infos = reset_members(self.vector_env, mask, self._latest, actions)
        self._latest = _choose(mask, self._copied(started), self._latest)
        self._masks.restarts.append((mask, infos))

    def close(self) -> None:
        self.vector_env.close()

    def _holder(self, name: str) -> Any:
        """The outermost vector wrapper with such an attribute, or else the vector env, which may have members."""
        owners = [x for x in self._wrappers if name not in _MACHINERY and (name in vars(x) or hasattr(type(x), name))]
        return owners[0] if owners else self.vector_env.unwrapped

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        base = self._holder(attr_name)
        if self._offers(base, "call"):  # Its get_attr would call an attribute that is a method.
            values = base.call("get_wrapper_attr", attr_name)
        else:
            values = [getattr(base, attr_name)] * self.num_envs
        return [values[index] for index in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        base, chosen = self._holder(attr_name), set(self._get_indices(indices))
        if self._offers(base, "envs"):
            for index in chosen:
                base.envs[index].set_wrapper_attr(attr_name, value)
        elif self._offers(base, "set_attr"):
            values = [value] * self.num_envs if len(chosen) == self.num_envs else self.get_attr(attr_name)
            base.set_attr(attr_name, [value if index in chosen else old for index, old in enumerate(values)])
        else:
            self._need_all(base, chosen, "set_attr")
            setattr(base, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Indices = None, **kwargs: Any) -> list[Any]:
        base, chosen = self._holder(method_name), self._get_indices(indices)
        if self._offers(base, "envs"):
            return [base.envs[index].get_wrapper_attr(method_name)(*args, **kwargs) for index in chosen]
        self._need_all(base, set(chosen), "env_method")
        if self._offers(base, "call"):
            results = base.call(method_name, *args, **kwargs)
            return [results[index] for index in chosen]
        return [getattr(base, method_name)(*args, **kwargs)] * len(chosen)

    def _offers(self, holder: Any, way_to_members: str) -> bool:
        return holder is self.vector_env.unwrapped and hasattr(holder, way_to_members)

    def _need_all(self, holder: Any, chosen: set[int], method: str) -> None:
        if len(chosen) < self.num_envs:
            name = type(holder).__name__
            raise ValueError(f"{name} cannot apply {method} to only some members. Leave out indices.")

    def render_members(self, indices: list[int]) -> Sequence[np.ndarray]:
        images = self.get_images()
        if len(images) != self.num_envs:
            raise ValueError("This vector env gives one picture for all of its members. Leave out indices.")
        return [images[index] for index in indices]

    def get_images(self) -> Sequence[np.ndarray]:
        base = self.vector_env.unwrapped
        for layer in (self.vector_env, base):  # A wrapper may show the frames in a window.
            if layer.render_mode == "rgb_array":
                # EnvPool draws only one member, unless it is told which.
                which = {"env_ids": np.arange(self.num_envs)} if "env_ids" in parameter_names(layer.render) else {}
                return list(layer.render(**which))
        if base.render_mode != "rgb_array_list":
            raise ValueError("This gymnasium VectorEnv gives no frames. Build it with render_mode='rgb_array'.")
        if hasattr(base, "envs"):  # This leaves the collected frames to the user.
            return [render_env(member, "rgb_array") for member in base.envs]
        collected = base.render()  # A list is empty if the member has not moved since it was last asked.
        self._frames = [new[-1] if new else old for new, old in zip(collected, self._frames, strict=True)]
        return self._frames


def _final_entries(infos: Any) -> Any:
    if isinstance(infos, Mapping):
        return infos["final_obs"]
    return np.fromiter((info.get("final_obs") for info in infos), object, len(infos))  # As from DictInfoToList.


def _choose(mask: np.ndarray, chosen: Any, others: Any) -> Any:
    """A batch with the rows of ``chosen`` where the mask is set, and those of ``others`` elsewhere."""
    return map_arrays(lambda yes, no: np.where(mask.reshape(-1, *[1] * (yes.ndim - 1)), yes, no), chosen, others)


def _may_report_episodes(infos: Any) -> bool:
    return not isinstance(infos, Mapping) or "episode" in infos or "episode" in infos.get("final_info", ())


def _member_info(infos: Any, index: int) -> dict[str, Any]:
    """One member's part of a dict of arrays, in which ``_key`` says who has ``key``."""
    if not isinstance(infos, Mapping):  # As from DictInfoToList.
        return dict(infos[index])
    info = {}
    for key, values in infos.items():
        is_mask = isinstance(key, str) and key.startswith("_") and key[1:] in infos
        if not is_mask and (f"_{key}" not in infos or infos[f"_{key}"][index]):
            if isinstance(values, Mapping):
                info[key] = _member_info(values, index)
            else:
                info[key] = values[index] if isinstance(values, (list, tuple)) or np.ndim(values) else values
    return info
