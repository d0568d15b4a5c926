"""Members that are stepped one after another, in this process."""

import warnings
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from baselines_tf2.common.vec_env.base_vec_env import NotSteppingError, StepResult
from baselines_tf2.common.vec_env.member import Member, MemberVecEnv, check_factories
from baselines_tf2.common.vec_env.util import stack_observations


class DummyVecEnv(MemberVecEnv):
    """Steps its members in turn. For cheap environments this is faster than using processes.

    :param env_fns: for each member, a function that returns a new environment. ``envs`` holds what they returned.
    :param auto_reset: whether a finished member restarts at once, or waits for ``reset_envs``.
    """

    def __init__(self, env_fns: Iterable[Callable[[], Any]], auto_reset: bool = True) -> None:
        self.envs = [factory() for factory in check_factories(env_fns)]
        self._members = [Member(env) for env in self.envs]
        self._driven = list(self.envs)
        self.actions: Any = None
        super().__init__([member.describe() for member in self._members], auto_reset)
        if len({id(member.odometer) for member in self._members}) < self.num_envs:
            warnings.warn(
                "Several members of this DummyVecEnv are one and the same environment object, so they step and reset "
                "each other. Create the environment inside the function: [lambda: MyEnv() for _ in range(n)].",
                stacklevel=2,
            )

    def step_async(self, actions: Any) -> None:
        self._check_actions(actions)
        self.actions = actions

    def step_wait(self) -> StepResult:
        actions, auto_reset = self.actions, self.auto_reset
        if actions is None:
            raise NotSteppingError()
        if self.envs != self._driven:
            self._follow_envs()
        observations, rewards, dones, infos = [], [], [], []
        for index, member in enumerate(self._members):
            observation, reward, done, info = member.step(actions[index], auto_reset)
            observations.append(observation)
            rewards.append(reward)
            dones.append(done)
            infos.append(info)
        batch = stack_observations(self.observation_space, observations)
        return batch, np.array(rewards, np.float32), np.array(dones), infos

    def close(self) -> None:
        self._ask_each(None, "close")

    def _ask(self, method: str, arguments: Sequence[tuple[int, tuple[Any, ...]]]) -> list[Any]:
        self._follow_envs()
        return [getattr(self._members[index], method)(*args) for index, args in arguments]

    def _follow_envs(self) -> None:
        """Take up the envs that a script has put into ``envs``, typically to wrap them."""
        for index, env in enumerate(self.envs):
            if env is not self._driven[index]:
                self._members[index], self._driven[index] = Member(env), env
                self._moves += 1

    def _position(self) -> Hashable:
        self._follow_envs()
        return self._moves, sum(member.odometer.moves for member in self._members)
