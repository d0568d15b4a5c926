"""Members that are stepped one after another, in this process."""

import warnings
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from baselines_tf2._overrides import replaced
from baselines_tf2.envs.env_layers import as_float
from baselines_tf2.envs.vec_env.base_vec_env import Indices, NotSteppingError, StepResult
from baselines_tf2.envs.vec_env.member import Member, MemberVecEnv, check_factories
from baselines_tf2.envs.vec_env.util import (
    copy_batch,
    detached,
    dict_to_obs,
    empty_batch,
    member_indices,
    parts_at,
    take,
    write_observation,
    write_observations,
)


class DummyVecEnv(MemberVecEnv):
    """Steps its members in turn. For cheap environments this is faster than using processes.

    A step is written to ``buf_obs``, ``buf_rews``, ``buf_dones`` and ``buf_infos``, and copies of these are returned.

    :param env_fns: for each member, a function that returns a new environment. ``envs`` holds what they returned.
    :param auto_reset: whether a finished member restarts at once, or waits for ``reset_envs``.
    """

    # What a subclass starts with if its constructor fills the public attributes without calling this one.
    _members: Sequence[Member] = ()
    _driven: Sequence[Any] = ()
    _buffered_space: Any = None
    _own_buffers: Any = None
    # The count of moves when this class last drove the members. A subclass may step the envs without them.
    _driven_at = 0

    def __init__(self, env_fns: Iterable[Callable[[], Any]], auto_reset: bool = True) -> None:
        self.envs = [factory() for factory in check_factories(env_fns)]
        self._follow_envs()
        self.actions: Any = None
        super().__init__([member.describe() for member in self._members], auto_reset)
        self._make_buffers()
        if len({id(member.odometer) for member in self._members}) < self.num_envs:
            warnings.warn(
                "Several members of this DummyVecEnv are one and the same environment object, so they step and reset "
                "each other. Create the environment inside the function: [lambda: MyEnv() for _ in range(n)].",
                stacklevel=2,
            )

    def _make_buffers(self) -> None:
        space, count = self._member_space(), self.num_envs
        batch = empty_batch(space, count)
        parts = enumerate(batch) if isinstance(space, spaces.Tuple) else [(None, batch)]
        self.buf_obs = self._own_buffers = batch if isinstance(space, spaces.Dict) else OrderedDict(parts)
        self.keys = list(self.buf_obs)
        self.buf_rews, self.buf_dones = np.zeros(count, np.float32), np.zeros(count, bool)
        self.buf_infos: list[dict[str, Any]] = [{} for _ in range(count)]
        self._buffered_space = space

    def reset_envs(self, indices: Indices) -> Any:
        self._follow_script()
        chosen, self._driven_at = member_indices(indices, self.num_envs), self._moves
        for index in dict.fromkeys(chosen):
            self._save_obs(index, self._members[index].reset())
        return self._obs_from_buf() if indices is None else take(self._obs_from_buf(), chosen)

    def step_async(self, actions: Any) -> None:
        self._check_actions(actions)
        self.actions = actions

    def step_wait(self) -> StepResult:
        actions, auto_reset = self.actions, self.auto_reset
        if actions is None:
            raise NotSteppingError()
        if self.envs != self._driven or self.observation_space is not self._declared_space:
            self._follow_script()
        rewards, dones, infos, self._driven_at = self.buf_rews, self.buf_dones, self.buf_infos, self._moves
        is_usual = getattr(self._save_obs, "__func__", None) is _SAVE_OBS
        # An observation of the buffer's own type and shape goes straight in. Others are cast together, which is
        # several times faster than one by one.
        rows: Any = self.buf_obs.get(None) if is_usual else None
        dtype, shape = (rows.dtype, rows.shape[1:]) if type(rows) is np.ndarray else (None, None)
        at_once, others, array = is_usual and len(infos) > 1, {}, np.ndarray
        for index, member in enumerate(self._members):
            observation, reward, done, infos[index] = member.step(actions[index], auto_reset)
            # A subclass may have made room for several rewards.
            rewards[index] = reward if type(reward) is float or rewards.ndim > 1 else as_float(reward)
            dones[index] = done
            if done:
                self._cast_ending(infos[index])
            if type(observation) is array and observation.dtype is dtype and observation.shape == shape:
                rows[index] = observation
            elif at_once:  # Members may share one array.
                others[index] = observation.copy() if type(observation) is array else detached(observation)
            else:
                self._save_obs(index, observation)
        if others:
            self._save_together(others)
        return self._obs_from_buf(), rewards.copy(), dones.copy(), list(infos)

    def _save_together(self, observations: dict[int, Any]) -> None:
        if len(observations) < len(self._members):
            for index, observation in observations.items():
                self._save_obs(index, observation)
            return
        each = list(observations.values())
        for key in self.keys:
            parts, path = (each, "") if key is None else (parts_at(each, key), str(key))
            write_observations(self.buf_obs[key], parts, self._caster, path)

    def _save_obs(self, env_idx: int, obs: Any) -> None:
        for key in self.keys:
            if key is None:
                write_observation(self.buf_obs[key], env_idx, obs, self._caster)
            else:
                write_observation(self.buf_obs[key], env_idx, parts_at([obs], key)[0], self._caster, str(key))

    def _obs_from_buf(self) -> Any:
        whole = self.buf_obs.get(None)
        return dict_to_obs(self._member_space(), copy_batch(self.buf_obs)) if whole is None else whole.copy()

    def _member_masks(self) -> Any:
        if self.envs != self._driven:
            self._follow_envs()
        if self._driven_at != self._moves and replaced(self, "reset", "reset_envs", "step", "step_wait"):
            return super()._member_masks()
        return [member.action_mask() for member in self._members]

    def close(self) -> None:
        self._ask_each(None, "close")

    def _ask(self, method: str, arguments: Sequence[tuple[int, tuple[Any, ...]]]) -> list[Any]:
        self._follow_envs()
        return [getattr(self._members[index], method)(*args) for index, args in arguments]

    def _get_target_envs(self, indices: Indices) -> list[Any]:
        return [self.envs[index] for index in self._get_indices(indices)]

    def _reach(self, indices: Indices, method: str, *args: Any) -> list[Any]:
        self._follow_envs()
        return [getattr(self._member_of(env), method)(*args) for env in self._get_target_envs(indices)]

    def _member_of(self, env: Any) -> Member:
        return next((member for member in self._members if member.env is env), None) or Member(env)

    def _follow_envs(self) -> None:
        """Take up the envs that a script has put into ``envs``, typically to wrap them."""
        if list(map(id, self.envs)) != list(map(id, self._driven)):
            self._members, self._driven = [self._member_of(env) for env in self.envs], self.envs[:]
            self._moves += 1
            for index, member in enumerate(self._members if self._tracks_masks else ()):
                member.track_action_masks(index)

    def _follow_script(self) -> None:
        """Take up other envs, and give another space or number of them buffers that fit."""
        self._follow_envs()
        space, buffered = self._member_space(), self._buffered_space
        outdated = (space is not buffered and space != buffered) or len(self.buf_rews) != self.num_envs
        if outdated and self.buf_obs is self._own_buffers:
            self._make_buffers()

    def _position(self) -> Hashable:
        self._follow_envs()
        return self._moves, sum(member.odometer.moves for member in self._members)


_SAVE_OBS = DummyVecEnv._save_obs
