import json
from pathlib import Path

import numpy as np
import pytest

from baselines_tf2.migration import gym
from baselines_tf2.migration.gym import spaces, wrappers


class Screen(gym.Env):
    """Shows the step's number in every pixel, pays the action, and ends after two steps."""

    metadata = {"render.modes": ["rgb_array"]}
    observation_space = spaces.Box(0, 255, (6, 4, 3), np.uint8)
    action_space = spaces.Box(-2, 2, (1,))

    def reset(self):
        self.t = 0
        return self.render()

    def step(self, action):
        self.t += 1
        return self.render(), action[0], self.t == 2, {}

    def render(self, mode="human"):
        return np.full((6, 4, 3), self.t, np.uint8)


class Parts(gym.Env):
    observation_space = spaces.Dict(a=spaces.Box(0, 9, (1,)), b=spaces.Box(0, 9, (2,)), c=spaces.Discrete(2))

    def reset(self):
        return {"a": np.array([5.0]), "b": np.array([6.0, 7.0]), "c": 1}


@pytest.mark.parametrize(
    ("wrap", "reward"),
    [
        (lambda env: wrappers.RescaleAction(env, 0, 4), 1),  # three quarters of the way from -2 to 2
        (lambda env: wrappers.TransformReward(wrappers.ClipAction(env), lambda reward: -reward), -2),
    ],
)
def test_actions_and_rewards(wrap, reward):
    env = wrap(Screen())
    env.reset()
    assert env.step(np.array([3.0]))[1] == reward


def test_images_are_resized_greyed_and_stacked_oldest_first():
    pytest.importorskip("cv2")
    env = wrappers.FrameStack(wrappers.GrayScaleObservation(wrappers.ResizeObservation(Screen(), (3, 2))), 3)
    for _ in range(2):
        assert not env.reset().any()
        frames = env.step([0])[0]
        assert frames.shape == env.observation_space.shape == (3, 3, 2)
        assert list(frames[:, 0, 0]) == [0, 0, 1]


def test_dict_observations():
    flat = wrappers.FlattenObservation(wrappers.FilterObservation(Parts(), ["c", "a"]))
    assert list(flat.reset()) == [5, 0, 1] and flat.observation_space.shape == (3,)
    assert list(wrappers.FlattenDictWrapper(Parts(), ["b", "a"]).reset()) == [6, 7, 5]
    assert wrappers.TransformObservation(Parts(), len).reset() == 3
    with pytest.raises(ValueError, match="'d'"):
        wrappers.FilterObservation(Parts(), ["d"])


def test_monitor_films_episodes_0_and_1_and_keeps_earlier_runs():
    ffmpeg = pytest.importorskip("imageio_ffmpeg")
    with wrappers.Monitor(Screen(), "films", uid="x") as env:
        for _ in range(3):
            env.reset()
            infos = [env.step([1.5])[3] for _ in range(2)]
    films = sorted(Path("films").glob("*.mp4"))
    assert [film.name for film in films] == [f"openaigym.video.0.x.video00000{n}.mp4" for n in (0, 1)]
    assert ffmpeg.count_frames_and_secs(films[0])[0] == 3
    assert infos[1]["episode"]["r"] == 3
    with pytest.raises(gym.error.Error, match="force=True"):
        wrappers.Monitor(Screen(), "films")
    wrappers.Monitor(Screen(), "films", resume=True, uid="x").close()
    assert json.loads(Path("films/openaigym.episode_batch.0.x.stats.json").read_text())["episode_lengths"] == [2] * 3
