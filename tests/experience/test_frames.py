"""Large observations come back bit for bit, and take the memory of their new frames only."""

import pickle
import tracemalloc

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

from baselines_tf2 import DQN
from baselines_tf2.common.buffers import PrioritizedReplayBuffer, ReplayBuffer
from baselines_tf2.common.vec_env import DummyVecEnv, VecFrameStack
from baselines_tf2.storage import read_model
from tests.off_policy_tools import tiny

FRAME = 64 * 64


def held_by(function):
    tracemalloc.start()
    try:
        return function(), *tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()


def contents(transitions):
    return [[np.asarray(part).tobytes() for part in transition] for transition in transitions]


@given(
    st.sampled_from([(32, 32, 4), (4, 32, 32), (2, 32, 32, 3), (48, 48, 1), (40, 40, 6), (5000,)]),
    st.sampled_from([np.uint8, np.float32]),
    st.integers(1, 9),
    st.lists(st.integers(1, 5), min_size=1, max_size=5),
)
def test_any_observations_come_back_bit_for_bit(shape, dtype, size, counts):
    generator, buffer, added = np.random.RandomState(0), ReplayBuffer(size), []
    # Few and nearly equal, with zeros of both signs and NaN among the floats.
    choices = np.zeros((4, *shape), dtype)
    choices[1], choices[2].flat[-1], choices[3].flat[7] = generator.randint(256, size=shape), -choices[0].flat[0], 1
    choices[3].flat[8] = np.nan if dtype is np.float32 else 0
    for count in counts:
        before, after = choices[generator.randint(4, size=(2, count))]
        batch = before, np.arange(count), np.ones(count), after, np.zeros(count)
        buffer.extend(*batch)
        added += zip(*batch, strict=True)
    smaller = ReplayBuffer(2)
    smaller.set_state(buffer.get_state())

    assert sorted(contents(pickle.loads(pickle.dumps(buffer)).storage)) == sorted(contents(added[-size:]))
    assert sorted(contents(smaller.storage)) == sorted(contents(added[-min(size, 2) :]))
    assert all(row in contents(added) for row in contents(zip(*buffer.sample(5), strict=True)))


@pytest.mark.parametrize(("axis", "depth", "channels"), [(-1, 4, 1), (0, 4, 1), (-1, 3, 3), (-1, 1, 3), (0, 1, 1)])
def test_a_transition_costs_its_new_frame_and_replaced_ones_are_freed(axis, depth, channels):
    shape = (64, 64, channels) if axis else (1, 64, 64)
    films = np.random.RandomState(0).randint(256, size=(3, 150, *shape), dtype=np.uint8)

    def fill():
        buffer = PrioritizedReplayBuffer(150, 0.6)
        for step in range(140):
            for film in films:
                before, after = (np.concatenate(film[t : t + depth], axis) for t in (step, step + 1))
                buffer.add(before, 0, 0.0, after, 0.0)
        return buffer

    assert held_by(fill)[1] < 1.25 * 150 * FRAME * channels


def test_a_wider_type_or_another_shape_loses_nothing():
    buffer, image = ReplayBuffer(9), np.arange(4 * FRAME).reshape(64, 64, 4).astype(np.uint8)
    images = [image, image + 0.5, image[:9]]
    for each in images[:2]:
        buffer.add(each, 0, 0, each, 0)
    with pytest.warns(UserWarning, match="in a list"):
        buffer.add(images[2], 0, 0, images[2], 0)

    np.testing.assert_equal([row[0] for row in buffer.storage], images)


class Screen(gymnasium.Env):
    observation_space, action_space = spaces.Box(0, 255, (64, 64, 1), np.uint8), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.step(0)[0], {}

    def step(self, action):
        return (
            self.np_random.integers(256, size=(64, 64, 1), dtype=np.uint8),
            1.0,
            self.np_random.random() < 0.05,
            False,
            {},
        )


def test_files_hold_each_frame_once_and_those_with_whole_observations_shrink(tmp_path):
    env = VecFrameStack(DummyVecEnv([Screen] * 2), 4)
    model = tiny(DQN, env, learning_starts=10**6, buffer_size=300, policy_kwargs={"layers": [1]}).learn(400)
    buffer = model.replay_buffer
    model.save("shared", include_replay=True)
    buffer._storage = list(buffer.storage)  # which is stored as earlier releases stored every buffer
    model.save("whole", include_replay=True)
    model.save("bare")

    sizes = {name: (tmp_path / f"{name}.zip").stat().st_size for name in ("shared", "bare")}
    assert sizes["shared"] - sizes["bare"] < 1.2 * 300 * FRAME
    assert [read_model(name).format_version for name in ("shared", "whole", "bare")] == [3, 1, 1]
    for name in ("shared", "whole"):
        loaded, held, _ = held_by(lambda name=name: DQN.load(name).replay_buffer)
        assert contents(loaded.storage) == contents(buffer.storage) and held < 3 * 300 * FRAME
