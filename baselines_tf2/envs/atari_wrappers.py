"""The preprocessing of Atari games from Mnih et al. 2015. Each wrapper answers in the API of the env inside it."""

import functools
from collections import deque
from collections.abc import Sequence
from typing import Any, Optional

import numpy as np
from gymnasium import spaces

from baselines_tf2._extras import require
from baselines_tf2.envs.env_api import EnvWrapper, OldApiView, make_env
from baselines_tf2.envs.env_layers import TRUNCATED, split_reset

_NOOP, _FIRE = 0, 1


def _ended(step: Sequence[Any]) -> bool:
    return bool(step[2] or (len(step) == 5 and step[3]))


def _as_reset(step: Sequence[Any]) -> Any:
    """What ``reset`` returns when the episode starts after this step."""
    return (step[0], step[4]) if len(step) == 5 else step[0]


def _need_action(wrapper: EnvWrapper, index: int, meaning: str) -> None:
    meanings = wrapper.unwrapped.get_action_meanings()
    if list(meanings[index : index + 1]) != [meaning]:
        name = type(wrapper).__name__
        raise ValueError(f"{name} needs action {index} to be {meaning}, but this game has {meanings}. Leave it out.")


class _Opening(EnvWrapper):
    """Begins each episode with some actions of its own."""

    def reset(self, **kwargs: Any) -> Any:
        start = super().reset(**kwargs)
        kwargs.pop("seed", None)
        for action in self._opening():
            step = self.env.step(action)
            start = super().reset(**kwargs) if _ended(step) else _as_reset(step)
        return start

    def _opening(self) -> Sequence[int]:
        raise NotImplementedError


class NoopResetEnv(_Opening):
    """Begins each episode by doing nothing for 1 to ``noop_max`` steps, or for ``override_num_noops`` if it is set."""

    def __init__(self, env: Any, noop_max: int = 30) -> None:
        super().__init__(env)
        _need_action(self, _NOOP, "NOOP")
        self.noop_max = noop_max
        self.override_num_noops: Optional[int] = None
        self.noop_action = _NOOP

    def _opening(self) -> Sequence[int]:
        count = self.override_num_noops
        if count is None:
            count = 1 + int(self.unwrapped.np_random.choice(self.noop_max))  # Both kinds of generator have choice.
        return [self.noop_action] * count


class FireResetEnv(_Opening):
    """Begins each episode by pressing FIRE and then action 2, for games that stand still until then."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        _need_action(self, _FIRE, "FIRE")

    def _opening(self) -> Sequence[int]:
        return _FIRE, 2


class EpisodicLifeEnv(EnvWrapper):
    """Ends an episode with each life. ``reset`` restarts the game only when it is over, or when given a seed."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.lives = 0
        self.was_real_done = True

    @functools.cached_property
    def _game(self) -> Any:
        return self.unwrapped  # Finding it takes longer than the rest of this wrapper's step.

    def step(self, action: Any) -> Any:
        step = self.env.step(action)
        self.was_real_done = _ended(step)
        before, self.lives = self.lives, self._game.ale.lives()
        # Some games show no lives for a few frames before they end, and that end must be the only one.
        if 0 < self.lives < before:
            info = {**step[-1], TRUNCATED: False} if TRUNCATED in step[-1] else step[-1]
            return (*step[:2], True, *step[3:-1], info)
        return step

    def reset(self, **kwargs: Any) -> Any:
        step = None if self.was_real_done or kwargs.get("seed") is not None else self.env.step(_NOOP)
        start = super().reset(**kwargs) if step is None or _ended(step) else _as_reset(step)
        self.lives = self._game.ale.lives()
        return start


class MaxAndSkipEnv(EnvWrapper):
    """Repeats an action ``skip`` times, sums the rewards, and shows the brighter of the last two frames' pixels."""

    def __init__(self, env: Any, skip: int = 4) -> None:
        super().__init__(env)
        if skip < 1:
            raise ValueError(f"skip is the number of frames in a step: 1 or more, not {skip}.")
        self._skip = skip

    def step(self, action: Any) -> Any:
        step = self.env.step(action)
        previous, total = step[0], float(step[1])
        for _ in range(self._skip - 1):
            if _ended(step):
                break
            previous = np.array(step[0])  # Emulators may draw every frame into one buffer.
            step = self.env.step(action)
            total += float(step[1])
        return (np.maximum(previous, step[0]), total, *step[2:])


class ClipRewardEnv(EnvWrapper):
    """Keeps only the sign of the reward."""

    def step(self, action: Any) -> Any:
        observation, reward, *rest = self.env.step(action)
        return (observation, self.reward(reward), *rest)

    def reward(self, reward: float) -> float:
        """-1, 0 or 1."""
        return np.sign(reward)


class _Observing(EnvWrapper):
    """Passes every observation through ``observation``."""

    def reset(self, **kwargs: Any) -> Any:
        observation, info = split_reset(super().reset(**kwargs), self.env.observation_space)
        return self.observation(observation) if info is None else (self.observation(observation), info)

    def step(self, action: Any) -> Any:
        observation, *rest = self.env.step(action)
        return (self.observation(observation), *rest)


class WarpFrame(_Observing):
    """Turns RGB frames into grey ones of 84 by 84 pixels."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        _opencv()
        self.width = self.height = 84
        self.observation_space = spaces.Box(0, 255, (self.height, self.width, 1), self.observation_space.dtype.type)

    def observation(self, frame: np.ndarray) -> np.ndarray:
        """``[height, width, 3]`` to ``[84, 84, 1]``, each pixel the mean of the area that it covers."""
        cv2 = _opencv()
        grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
        return cv2.resize(grey, (self.width, self.height), interpolation=cv2.INTER_AREA)[..., None]


@functools.cache
def _opencv() -> Any:
    return require("cv2", "opencv-python-headless", "WarpFrame")


class ScaledFloatFrame(_Observing):
    """Turns pixels into floats from 0 to 1, which take four times the memory in a replay buffer."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.observation_space = spaces.Box(0.0, 1.0, self.observation_space.shape, np.float32)

    def observation(self, observation: Any) -> np.ndarray:
        """The pixels divided by 255."""
        return np.asarray(observation, np.float32) / 255


class FrameStack(_Observing):
    """Shows the last ``n_frames`` frames as :class:`LazyFrames`. An episode starts with its first frame repeated."""

    def __init__(self, env: Any, n_frames: int) -> None:
        super().__init__(env)
        self.n_frames = n_frames
        self.frames: deque[np.ndarray] = deque(maxlen=n_frames)
        frame: Any = self.observation_space
        low, high = np.tile(frame.low, n_frames), np.tile(frame.high, n_frames)
        self.observation_space = spaces.Box(low, high, dtype=frame.dtype.type)

    def reset(self, **kwargs: Any) -> Any:
        self.frames.clear()
        return super().reset(**kwargs)

    def observation(self, frame: np.ndarray) -> "LazyFrames":
        """Add a frame, and return the stack."""
        self.frames.extend([frame] * (1 if self.frames else self.n_frames))
        return LazyFrames(list(self.frames))


class LazyFrames:
    """Frames that are joined on the last axis only when used as an array, so that stacks share their memory."""

    def __init__(self, frames: Sequence[np.ndarray]) -> None:
        self._frames = frames

    def __array__(self, dtype: Any = None, copy: Optional[bool] = None) -> np.ndarray:
        return np.concatenate(self._frames, axis=-1, dtype=dtype, casting="unsafe")

    def __len__(self) -> int:
        return len(np.asarray(self))

    def __getitem__(self, index: Any) -> Any:
        return np.asarray(self)[index]


def make_atari(env_id: str) -> EnvWrapper:
    """Make a game with random starts and four frames a step, in the old API.

    :param env_id: such as ``BreakoutNoFrameskip-v4`` or ``ALE/Breakout-v5``.
    """
    if "NoFrameskip" not in env_id and not env_id.startswith("ALE/"):
        raise ValueError(f"make_atari skips frames itself, so it needs an id like PongNoFrameskip-v4, not {env_id}.")
    game = make_env(env_id, frameskip=1) if env_id.startswith("ALE/") else make_env(env_id)
    return MaxAndSkipEnv(NoopResetEnv(OldApiView(game)))


def wrap_deepmind(
    env: Any, episode_life: bool = True, clip_rewards: bool = True, frame_stack: bool = False, scale: bool = False
) -> EnvWrapper:
    """Add the rest of DeepMind's preprocessing: FIRE at the start if the game has it, small grey frames, and:

    :param episode_life: an episode for each life.
    :param clip_rewards: only the sign of the reward.
    :param frame_stack: the last four frames as the observation.
    :param scale: floats from 0 to 1 for pixels.
    """
    stages = [
        (episode_life, EpisodicLifeEnv),
        ("FIRE" in env.unwrapped.get_action_meanings(), FireResetEnv),
        (True, WarpFrame),
        (scale, ScaledFloatFrame),
        (clip_rewards, ClipRewardEnv),
        (frame_stack, lambda inner: FrameStack(inner, 4)),
    ]
    for wanted, wrap in stages:
        if wanted:
            env = wrap(env)
    return env
