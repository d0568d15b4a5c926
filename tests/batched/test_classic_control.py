import gymnasium
import numpy as np
import pytest

from baselines_tf2.batched import make_batched_env
from baselines_tf2.batched.classic_control import TASKS
from baselines_tf2.engine.backend import tf

QUANTILES = [0, 0.2, 0.8, 1]
# The corners of each task's states, which take in its walls, speed limits and ends.
REGIONS = {
    "CartPole-v1": ([-2.45, -3, -0.22, -3], [2.45, 3, 0.22, 3]),
    "Pendulum-v1": ([-np.pi, -8], [np.pi, 8]),
    "Acrobot-v1": ([-np.pi, -np.pi, -8, -12], [np.pi, np.pi, 8, 12]),
    "MountainCar-v0": ([-1.2, -0.07], [0.6, 0.07]),
    "MountainCarContinuous-v0": ([-1.2, -0.07], [0.6, 0.07]),
}


def random_actions(space, count, random):
    if isinstance(space, gymnasium.spaces.Box):  # A third of them lie outside the space.
        return random.uniform(1.5 * space.low, 1.5 * space.high, (count, 1)).astype(np.float32)
    return random.integers(space.n, size=count, dtype=np.int32)


def gymnasium_step(original, state, action):
    original.reset()
    original.state = np.float64(state)
    return original.step(action)[:3]


@pytest.mark.parametrize("env_id", TASKS)
def test_a_step_from_any_state_is_gymnasiums(env_id):
    task, original, random = TASKS[env_id](), gymnasium.make(env_id).unwrapped, np.random.default_rng(0)
    low, high = REGIONS[env_id]
    states = random.uniform(low, high, (500, len(low))).astype(np.float32)
    actions = random_actions(task.action_space, 500, random)
    expected = zip(*(gymnasium_step(original, *pair) for pair in zip(states, actions, strict=True)), strict=True)
    coordinates = [*states.T, np.zeros(500, np.float32)][: len(task.START[0])]

    state, rewards, terminated = task.step(tuple(map(tf.constant, coordinates)), tf.constant(actions), None)

    np.testing.assert_allclose(task.observe(state), next(expected), atol=2e-4 if env_id == "Acrobot-v1" else 2e-6)
    np.testing.assert_allclose(rewards, next(expected), rtol=1e-5)
    np.testing.assert_array_equal(terminated, next(expected))
    assert np.any(terminated) == (env_id != "Pendulum-v1")


@pytest.mark.parametrize("env_id", TASKS)
def test_starts_and_a_whole_episode_are_gymnasiums(env_id):
    env, original = make_batched_env(env_id, 500, seed=0, auto_reset=False), gymnasium.make(env_id)
    starts, their_starts = env.reset(), np.array([original.reset(seed=seed)[0] for seed in range(500)])
    random, observations, done = np.random.default_rng(0), starts, False

    assert (env.observation_space, env.action_space) == (original.observation_space, original.action_space)
    gaps = np.abs(np.quantile(starts, QUANTILES, axis=0) - np.quantile(their_starts, QUANTILES, axis=0))
    assert (gaps <= 0.15 * np.ptp(their_starts, axis=0)).all()
    while not done:
        # Rounding errors grow in these systems, so gymnasium takes each step from our member's state.
        original.unwrapped.state = coordinates_of(env_id, np.float64(observations[0]))
        actions = random_actions(env.action_space, 500, random)
        observation, reward, terminated, truncated, _ = original.step(actions[0])
        observations, rewards, dones, infos = env.step(actions)
        done = terminated or truncated
        np.testing.assert_allclose([*observations[0], rewards[0]], [*observation, reward], atol=5e-5)
        assert dones[0] == done
    assert infos[0]["TimeLimit.truncated"] == (not terminated)


def test_starts_are_uniform_and_independent_across_coordinates_members_and_episodes():
    env = make_batched_env("CartPole-v1", 20_000, seed=0)
    first, second = env.reset(), env.reset()
    series = np.concatenate([first, second, np.roll(first, 1, axis=0)], axis=1).T

    # Four standard errors each: of a bin's count of 8,000, and of a correlation between 20,000 pairs.
    assert np.abs(np.histogram(first, 10, (-0.05, 0.05))[0] - 8000).max() < 4 * 8000**0.5
    assert np.abs(np.corrcoef(series) - np.eye(12)).max() < 4 / 20_000**0.5


def coordinates_of(env_id, observation):
    n_angles = {"Pendulum-v1": 1, "Acrobot-v1": 2}.get(env_id, 0)
    circles, rest = np.split(observation, [2 * n_angles])
    return np.array([*np.arctan2(circles[1::2], circles[::2]), *rest])


@pytest.mark.parametrize("env_id", TASKS)
def test_a_frame_is_gymnasiums_picture_of_that_member(env_id):
    pytest.importorskip("pygame")
    env, original = make_batched_env(env_id, 3, seed=0), gymnasium.make(env_id, render_mode="rgb_array").unwrapped
    original.reset()
    original.state = coordinates_of(env_id, np.float64(env.reset()[2]))

    assert np.mean(env.render("rgb_array", 2) != original.render()) < 1e-4
    assert np.mean(env.render("rgb_array", 1) != original.render()) > 1e-4
