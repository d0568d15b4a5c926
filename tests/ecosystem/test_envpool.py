import gymnasium
import numpy as np
import pytest

from baselines_tf2.common.evaluation import evaluate_policy
from baselines_tf2.common.vec_env import VecNormalize, as_vec_env

envpool = pytest.importorskip("envpool", reason="`make ecosystem` installs it")
pytestmark = pytest.mark.filterwarnings("ignore:.*precision lowered by casting")  # from EnvPool's own spaces


def pool(task="CartPole-v1", **options):
    return envpool.make_gymnasium(task, **{"num_envs": 4, "num_threads": 2, "seed": 0, **options})


@pytest.mark.parametrize("wrap", [lambda env: env, gymnasium.wrappers.vector.RecordEpisodeStatistics])
def test_every_transition_is_a_true_step_of_its_own_member(wrap):
    env, physics = as_vec_env(wrap(pool())), gymnasium.make("CartPole-v1").unwrapped
    observations, ends = env.reset(), []
    for actions in np.random.default_rng(0).integers(2, size=(100, 4)):
        following, rewards, dones, infos = env.step(actions)
        for index, action in enumerate(actions):
            physics.reset()
            physics.state = observations[index]
            expected, _, fell, _, _ = physics.step(action)
            last = infos[index]["terminal_observation"] if dones[index] else following[index]
            np.testing.assert_allclose(last, expected, atol=1e-5)
            assert dones[index] == fell and rewards[index] == 1
        assert np.all((np.abs(following[dones]) <= 0.05) & (following[dones] != 0))  # as CartPole starts
        observations = following
        ends.append(dones.sum())
    assert sum(ends) > 8 and 1 in ends


def test_chosen_members_restart_and_time_limits_are_told_apart():
    env = as_vec_env(pool("Pendulum-v1", max_episode_steps=3))
    env.reset()
    env.step(np.zeros((4, 1)))
    assert env.reset_envs([3, 1]).shape == (2, 3)
    assert not env.step(np.zeros((4, 1)))[2].any()
    _, _, dones, infos = env.step(np.zeros((4, 1)))
    assert dones.tolist() == [True, False, True, False] and infos[0]["TimeLimit.truncated"]


def test_dict_observations_get_past_an_end():
    env = as_vec_env(pool("MiniGrid-Empty-5x5-v0", max_episode_steps=2))
    start = env.reset()
    env.step([0] * 4)
    env.reset_envs([2])
    observations, _, dones, _ = env.step([0] * 4)
    assert dones.tolist() == [True, True, False, True]
    np.testing.assert_array_equal(observations["image"][dones], start["image"][dones])


def test_a_lost_life_does_not_restart_the_game():
    env, lives = as_vec_env(pool("Breakout-v5", num_envs=2, episodic_life=True)), []
    env.reset()
    while len(lives) < 3:
        _, _, dones, infos = env.step([1, 0])
        lives += [infos[0]["lives"]] * int(dones[0])
    assert lives == [4, 3, 2]


def test_the_asynchronous_mode_is_refused():
    with pytest.raises(ValueError, match="4 members, but gave 2 observations.* leave out batch_size"):
        as_vec_env(pool(batch_size=2)).reset()


def test_each_member_is_drawn():
    env = as_vec_env(pool(render_mode="rgb_array"))
    env.reset()
    assert len(env.get_images()) == 4 and env.render("rgb_array", indices=2).ndim == 3


def test_ppo2_learns_on_it():
    from baselines_tf2 import PPO2

    env = VecNormalize(pool(num_envs=8), norm_obs=False)
    with pytest.warns(UserWarning, match="pass seed to envpool.make"):
        model = PPO2("MlpPolicy", env, learning_rate=1e-3, seed=0).learn(20_000)
    assert evaluate_policy(model, pool(seed=100), 8)[0] > 100  # Acting at random scores 22.
