"""Observations and rewards scaled by running statistics."""

import copy
import os
from collections.abc import Mapping, Sequence
from typing import Any, Optional, Union

import numpy as np

from baselines_tf2 import storage
from baselines_tf2._overrides import replaced
from baselines_tf2.envs.nests import by_path, is_nest, map_paths
from baselines_tf2.envs.normalization import ARRAYS, NUMBERS, discounted, scaled
from baselines_tf2.envs.running_mean_std import RunningMeanStd
from baselines_tf2.envs.spaces import check_spaces, to_gymnasium
from baselines_tf2.envs.vec_env.base_vec_env import Indices, StepResult, VecEnvWrapper, vec_layers, wrappable
from baselines_tf2.envs.vec_env.normalization_state import (
    SETTINGS,
    STATISTICS,
    added_attributes,
    from_moments,
    is_by_path,
    moments_by_path,
    revive_subclass,
    to_moments,
)
from baselines_tf2.envs.vec_env.normalized_leaves import check_shapes, chosen_leaves
from baselines_tf2.envs.vec_env.util import copy_batch, map_arrays, put, take

PathLike = Union[str, os.PathLike]
_REWARDS = ARRAYS._replace(sqrt=NUMBERS.sqrt)  # A plain float keeps their dtype.


class VecNormalize(VecEnvWrapper):
    """Standardizes observations, and divides rewards by the standard deviation of the discounted return.

    ``info["terminal_observation"]`` stays raw; :func:`terminal_observation` gives it normalized.

    :param training: whether steps update the statistics. They do so even if ``norm_obs`` or ``norm_reward`` is off.
    :param clip_obs: the largest magnitude of a normalized observation.
    :param clip_reward: the largest magnitude of a normalized reward.
    :param gamma: the discount of the return.
    :param epsilon: added to variances, under the root.
    :param norm_obs_keys: for a Dict or Tuple space, the paths of the parts to normalize, such as ``"arm/angles"``. A
        path chooses everything below it. By default, every Box is chosen but the uint8 images. ``obs_rms`` is then a
        dict by path.
    """

    norm_obs_keys: Optional[list[str]] = None
    _nested = False
    # Without auto_reset, the members that wait for a reset, and what they go on showing.
    _waiting: Any = None
    _frozen: Any = None

    def __init__(
        self,
        venv: Any,
        training: bool = True,
        norm_obs: bool = True,
        norm_reward: bool = True,
        clip_obs: float = 10.0,
        clip_reward: float = 10.0,
        gamma: float = 0.99,
        epsilon: float = 1e-8,
        norm_obs_keys: Optional[Sequence[Any]] = None,
    ) -> None:
        VecEnvWrapper.__init__(self, venv)
        space = self.observation_space
        has_own_way = space.shape is None and replaced(self, "step_wait", "normalize_obs")
        self.obs_rms: Any = RunningMeanStd(shape=space.shape or ())
        if norm_obs_keys is not None or (is_nest(space) and not has_own_way):
            self._choose(norm_obs_keys)
        elif space.shape is None and not has_own_way:
            raise ValueError(
                f"VecNormalize needs observations that are arrays, or a Dict or Tuple of them, not {space}. Turn them "
                "into arrays in each member, for example with gymnasium.wrappers.TransformObservation."
            )
        self.ret_rms = RunningMeanStd()
        self.training = training
        self.norm_obs = norm_obs
        self.norm_reward = norm_reward
        self.clip_obs = clip_obs
        self.clip_reward = clip_reward
        self.gamma = gamma
        self.epsilon = epsilon
        self._forget_episodes()

    def _choose(self, keys: Any) -> None:
        chosen = chosen_leaves(self.observation_space, keys)
        self.obs_rms = {path: RunningMeanStd(shape=leaf.shape) for path, leaf in chosen.items()}
        self.norm_obs_keys, self._nested = list(chosen), True

    def statistics_by_path(self) -> Mapping[str, RunningMeanStd]:
        """The statistics of the observations. Those of a plain space have the path ""."""
        return self.obs_rms if self._nested else {"": self.obs_rms}

    def statistics(self) -> list[RunningMeanStd]:
        """All running statistics: those of the observations, then ``ret_rms``."""
        return [*self.obs_rms.values(), self.ret_rms] if self._nested else [self.obs_rms, self.ret_rms]

    def _forget_episodes(self) -> None:
        self.ret: Any = np.zeros(self.num_envs)
        self.old_obs: Any = None
        self.old_rews: Any = None
        self._waiting = self._frozen = None

    def reset(self) -> Any:
        raw = self.venv.reset()
        self.old_obs, self.ret, self._waiting = copy_batch(raw), np.zeros(self.num_envs), None
        if self.training:
            self._update_reward(self.ret)
        return self.normalize_obs(raw)

    def reset_envs(self, indices: Indices) -> Any:
        """Like the restart at the end of an episode, this feeds nothing to the return's statistics."""
        chosen = self._get_indices(indices)
        raw = self.venv.reset_envs(chosen)
        if self.old_obs is None:
            self.old_obs = map_arrays(lambda rows: np.zeros((self.num_envs, *rows.shape[1:]), rows.dtype), raw)
        self.old_obs = put(self.old_obs, chosen, raw)
        self.ret[chosen] = 0
        if self._waiting is not None:
            self._waiting[chosen] = False
        return self.normalize_obs(raw)

    def step_wait(self) -> StepResult:
        raw, rewards, dones, infos = self.venv.step_wait()
        self.old_obs, self.old_rews = copy_batch(raw), np.array(rewards)
        waiting = self._waiting
        if self.training:
            self._update_observations(raw if waiting is None else take(raw, ~waiting))
        observations = self.normalize_obs(raw)
        if self.training:
            self._update_reward(rewards)
        rewards = self.normalize_reward(rewards)
        self.ret[np.asarray(dones, bool)] = 0
        if not self.auto_reset:  # The statistics move on, but what a waiting member shows must not.
            if waiting is not None and waiting.any():
                observations = put(observations, waiting, take(self._frozen, waiting))
            self._waiting, self._frozen = np.array(dones, bool), copy_batch(observations)
        return observations, rewards, dones, infos

    def _update_observations(self, raw: Any) -> None:
        if self._nested:
            parts = by_path(self.observation_space, raw)
            for path, statistics in self.obs_rms.items():
                statistics.update(parts[path])
        else:
            if type(raw) is not np.ndarray and type(self.obs_rms) is RunningMeanStd:
                self._refuse_unchosen(raw)
            self.obs_rms.update(raw)

    def _refuse_unchosen(self, obs: Any) -> None:
        if isinstance(obs, (Mapping, tuple)) and is_nest(self.observation_space):
            raise ValueError(
                f"{type(self).__name__} replaces step_wait or normalize_obs, so VecNormalize has chosen no parts of "
                "the observations for it. Pass norm_obs_keys to VecNormalize.__init__."
            )

    def _update_reward(self, reward: np.ndarray) -> None:
        """Add a step's rewards to the discounted returns, and those to their statistics."""
        ret = self.ret
        if type(ret) is type(reward) is np.ndarray and ret.shape == reward.shape == (1,):
            self.ret = np.array(
                [discounted(ret.item(), self.gamma, reward.item())]
            )  # several times faster than on arrays
        else:
            self.ret = discounted(ret, self.gamma, np.asarray(reward, np.float64))
        self.ret_rms.update(self.ret if self._waiting is None else self.ret[~self._waiting])

    def normalize_obs(self, obs: Any) -> Any:
        """Normalize one observation or a batch with the current statistics, without changing them."""
        if not self.norm_obs:
            return obs
        if self._nested:
            return map_paths(self.normalize_leaf, self.observation_space, obs)
        if type(obs) is not np.ndarray:
            self._refuse_unchosen(obs)
        return scaled(np.asarray(obs, np.float64) - self.obs_rms.mean, self.obs_rms.var, self.epsilon, self.clip_obs)

    def normalize_leaf(self, path: str, values: Any) -> Any:
        """Normalize the part of an observation or a batch that has this path, if it is among the chosen."""
        statistics = self.statistics_by_path().get(path) if self.norm_obs else None
        if statistics is None:
            return values
        return scaled(np.asarray(values, np.float64) - statistics.mean, statistics.var, self.epsilon, self.clip_obs)

    def normalize_reward(self, reward: Any) -> Any:
        """Scale rewards with the current statistics, without changing them."""
        if not self.norm_reward:
            return reward
        numbers = self.ret_rms.var, self.epsilon, self.clip_reward
        if type(reward) is np.ndarray and reward.shape == (1,) and reward.dtype.kind == "f":
            return np.array([scaled(reward.item(), *numbers, NUMBERS)], reward.dtype)
        return scaled(np.asarray(reward), *numbers, _REWARDS)

    def get_original_obs(self) -> Any:
        """The latest observations, before normalization."""
        return _latest(self.old_obs, "reset")

    def get_original_reward(self) -> np.ndarray:
        """The latest rewards, before normalization."""
        return _latest(self.old_rews, "step")

    def _terminal_observation(self, info: dict[str, Any]) -> Any:
        return self.normalize_obs(super()._terminal_observation(info))

    def get_state(self) -> dict[str, Any]:
        """The statistics, the settings and the observation space, as plain data that suits any number of envs."""
        settings = {name: np.array(getattr(self, name)) for name in SETTINGS}
        state = {name: value if value.ndim else value.item() for name, value in settings.items()}
        moments = {path: to_moments(statistics) for path, statistics in self.statistics_by_path().items()}
        state.update(obs_rms=moments if self._nested else moments[""], ret_rms=to_moments(self.ret_rms))
        if self._nested:
            state["norm_obs_keys"] = list(moments)
        if type(self) is not VecNormalize:
            state.update(added_attributes(vars(self)), subclass=type(self).__name__)
        return {**state, "observation_space": self.observation_space}

    @classmethod
    def from_state(cls, state: Mapping[str, Any], venv: Any) -> "VecNormalize":
        """Wrap ``venv`` with the statistics and settings that :meth:`get_state` returned."""
        if not all(name in state for name in STATISTICS):
            raise ValueError(
                "These are not the statistics of a VecNormalize: obs_rms or ret_rms is missing. For a folder with "
                "obs_rms.pkl and ret_rms.pkl, use VecNormalize(venv).load_running_average(folder)."
            )
        settings = {name: state[name] for name in SETTINGS if name in state}
        if cls is VecNormalize and "subclass" in state:
            env = revive_subclass(cls, state, venv)
            vars(env).update(settings)
        else:
            env = cls(venv, **settings)
        env._restore(state)
        if state.get("observation_space") is not None:
            check_spaces("observation", state["observation_space"], env.observation_space)
        return env

    def _restore(self, state: Mapping[str, Any]) -> None:
        statistics = {path: from_moments(moments) for path, moments in moments_by_path(state).items()}
        nested = is_by_path(state["obs_rms"])
        if nested or self._nested or self.observation_space.shape is not None:  # Else a subclass has its own way.
            check_shapes({path: each.mean.shape for path, each in statistics.items()}, self.observation_space)
        if nested:
            keys = state.get("norm_obs_keys")
            self._choose(list(statistics) if keys is None else keys)
            if set(self.obs_rms) != set(statistics):
                raise ValueError(
                    f"The statistics are for {list(statistics)}, but norm_obs_keys chooses {self.norm_obs_keys}. "
                    "Leave norm_obs_keys out, since it is saved with them."
                )
        self.obs_rms, self.ret_rms = statistics if nested else statistics[""], from_moments(state["ret_rms"])

    def save(self, save_path: PathLike) -> None:
        """Write the statistics and settings to exactly this path. The file holds no pickle, whatever its name."""
        storage.write_statistics(save_path, self.get_state())

    @staticmethod
    def load(load_path: PathLike, venv: Any) -> "VecNormalize":
        """Wrap ``venv`` with what :meth:`save` wrote, here or in Stable Baselines. No stored code is run."""
        return VecNormalize.from_state(storage.read_statistics(load_path), venv)

    def save_running_average(self, path: PathLike) -> None:
        """Write the statistics alone, as ``obs_rms.pkl`` and ``ret_rms.pkl`` in this folder."""
        if self._nested:
            raise ValueError("These two files cannot hold the statistics of a Dict or Tuple space. Use save(path).")
        for name in STATISTICS:
            storage.write_statistics(os.path.join(path, f"{name}.pkl"), to_moments(getattr(self, name)))

    def load_running_average(self, path: PathLike) -> None:
        """Take the statistics from a folder that :meth:`save_running_average` filled."""
        self._restore({name: storage.read_statistics(os.path.join(path, f"{name}.pkl")) for name in STATISTICS})

    def __getstate__(self) -> dict[str, Any]:
        """A pickle leaves out the wrapped env: call :meth:`set_venv` after loading one."""
        return {**vars(self), "venv": None}

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        vars(self).update(state, venv=None)

    def set_venv(self, venv: Any) -> None:
        """Give an unpickled VecNormalize its environment."""
        if self.venv is not None:
            raise ValueError("This VecNormalize has an env. For another, use VecNormalize.from_state(state, venv).")
        venv = wrappable(venv, type(self).__name__)
        if self._nested or venv.observation_space.shape is not None or np.ndim(self.obs_rms.mean):
            shapes = {path: np.shape(each.mean) for path, each in self.statistics_by_path().items()}
            check_shapes(shapes, to_gymnasium(venv.observation_space))
        VecEnvWrapper.__init__(self, venv)
        self._forget_episodes()


def unwrap_vec_normalize(env: Any) -> Optional[VecNormalize]:
    """The outermost VecNormalize among the wrappers of ``env``, if there is one."""
    return next(iter(_normalizers(env)), None)


def normalizes_observations(env: Any) -> bool:
    """Whether a VecNormalize among the wrappers of ``env`` changes its observations."""
    return bool(normalized_paths(env))


def normalized_paths(env: Any) -> frozenset[str]:
    """The leaves that a VecNormalize among the wrappers of ``env`` turns into floats. A plain space has the path ""."""
    return frozenset(path for layer in _normalizers(env) if layer.norm_obs for path in layer.statistics_by_path())


def sync_envs_normalization(env: Any, eval_env: Any) -> None:
    """Copy the statistics of each VecNormalize in ``env`` to the matching one in ``eval_env``, if it has one."""
    for source, target in zip(_normalizers(env), _normalizers(eval_env), strict=False):
        if source is not target:
            target.obs_rms, target.ret_rms = copy.deepcopy(source.obs_rms), copy.deepcopy(source.ret_rms)
            if source._nested:
                target.norm_obs_keys, target._nested = list(source.obs_rms), True


def _normalizers(env: Any) -> list[VecNormalize]:
    return [layer for layer in vec_layers(env) if isinstance(layer, VecNormalize)]


def _latest(values: Optional[Any], method: str) -> Any:
    if values is None:
        raise RuntimeError(f"The environment has not returned any yet. Call {method}() first.")
    return copy_batch(values)


def trained_normalizer(env: Any) -> Optional[VecNormalize]:
    """The env's VecNormalize, unless it is as good as none because its statistics are still the starting guess."""
    normalizer = unwrap_vec_normalize(env)
    if normalizer is None:
        return None
    statistics = normalizer.statistics_by_path().values() or [normalizer.ret_rms]
    return normalizer if any(x.count >= 1 or np.any(x.mean) or np.any(x.var != 1) for x in statistics) else None
