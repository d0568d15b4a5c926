"""A stored replay buffer is in memory once, and only for those who need it."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from baselines_tf2 import ACER, DQN
from baselines_tf2.common.buffers import ReplayBuffer
from baselines_tf2.storage import read_model

COUNT = 500_000


def peak(function):
    tracemalloc.start()
    try:
        return function(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_buffer_is_loaded_without_a_second_copy_or_not_at_all():
    model = DQN("MlpPolicy", "CartPole-v1", buffer_size=COUNT, policy_kwargs={"layers": [2]})
    rows, column = np.ones((COUNT, 4), np.float32), np.arange(COUNT, dtype=np.float32)
    model.replay_buffer.extend(rows, column.astype(np.int32), column, rows, column)
    model.save("model", include_replay=True)
    size = 2 * rows.nbytes + 3 * column.nbytes

    loaded, whole = peak(lambda: DQN.load("model"))
    bare, without = peak(lambda: DQN.load("model", include_replay=False))

    assert whole < 1.25 * size and len(loaded.replay_buffer) == COUNT and loaded.replay_buffer.storage[7][2] == 7
    assert without < 0.1 * size and len(bare.replay_buffer) == 0
    assert peak(lambda: model.load_parameters("model"))[1] < 0.1 * size


def test_acers_buffer_is_loaded_without_a_second_copy():
    model = ACER("MlpPolicy", "CartPole-v1", n_steps=1000, buffer_size=COUNT, policy_kwargs={"net_arch": [2]})
    rollout = {"observations": np.ones((1000, 1, 8), np.float32), "rewards": np.ones((1000, 1), np.float32)}
    for _ in range(COUNT // 1000 - 1):
        model.replay_buffer.add(rollout)
    model.save("model", include_replay=True)

    loaded, whole = peak(lambda: ACER.load("model"))

    assert whole < 1.3 * COUNT * 36
    for reward in (2, 3):
        loaded.replay_buffer.add({**rollout, "rewards": reward * rollout["rewards"]})
    assert loaded.replay_buffer.get_state()["rewards"][:, 0, 0].tolist() == [1] * (COUNT // 1000 - 2) + [2, 3]


@pytest.mark.parametrize("disposable", [False, True])
@pytest.mark.parametrize("added", [3, 5, 7])
@pytest.mark.parametrize("size", [2, 3, 5, 9])
def test_a_buffer_of_any_size_goes_on_with_the_latest_transitions(size, added, disposable):
    source, target = ReplayBuffer(5), ReplayBuffer(size)
    source.extend(*[np.arange(added)] * 5)
    before = list(source.storage)

    target.set_state({**source.get_state(), "disposable": disposable})
    target.add(*[added] * 5)

    assert sorted(row[0] for row in target.storage) == list(range(added + 1))[-6:][-size:]
    assert disposable or list(source.storage) == before


def test_a_version_3_file_stays_readable():
    # Three steps of an env whose observation is a stack of the frames t and t + 1.
    path = Path(__file__).parents[2] / "storage/files/version3.zip"
    model = DQN.load(path)

    assert (read_model(path).format_version, model.n_step_returns, model.num_timesteps) == (3, 2, 3)
    assert model.replay_buffer.gaps[:3].tolist() == [1, 1, 0]
    for t, (observation, _, reward, following, done) in zip(range(3), model.replay_buffer.storage, strict=True):
        assert np.array_equal(observation, np.repeat([[t], [t + 1]], 256, axis=1))
        assert np.array_equal(following, observation + 1) and (reward, done) == (1, 0)
