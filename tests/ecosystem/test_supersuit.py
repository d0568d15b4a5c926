import numpy as np
import pytest
from gymnasium import spaces

from baselines_tf2.common.evaluation import evaluate_policy
from baselines_tf2.common.vec_env import VecFrameStack, as_vec_env

supersuit = pytest.importorskip("supersuit", reason="`make ecosystem` installs it")
pettingzoo = pytest.importorskip("pettingzoo")


class Guessing(pettingzoo.ParallelEnv):
    """Each agent sees its number and the time, and earns 1 for naming its number. Time is up after three steps."""

    metadata, render_mode, possible_agents = {"name": "guessing"}, "rgb_array", [0, 1]
    seen, choices = spaces.Box(0, 3, (2,)), spaces.Discrete(3)

    def observation_space(self, agent):
        return self.seen

    def action_space(self, agent):
        return self.choices

    def each(self, value):
        return {agent: value(agent) for agent in self.possible_agents}

    def shown(self):
        infos = self.each(lambda agent: {"action_mask": np.int8([1, 1, agent])})
        return self.each(lambda agent: np.float32([agent, self.time])), infos

    def reset(self, seed=None, options=None):
        self.agents, self.time = [0, 1], 0
        return self.shown()

    def step(self, actions):
        self.time += 1
        self.agents = self.agents if self.time < 3 else []
        observations, infos = self.shown()
        rewards = self.each(lambda agent: float(actions[agent] == agent))
        return observations, rewards, self.each(lambda _: False), self.each(lambda _: self.time == 3), infos

    def render(self):
        return np.zeros((6, 8, 3), np.uint8)


def games(count=2, cpus=0):
    one = supersuit.pettingzoo_env_to_vec_env_v1(Guessing())
    return one if count == 1 else supersuit.concat_vec_envs_v1(one, count, num_cpus=cpus, base_class="gymnasium")


@pytest.mark.parametrize(("count", "cpus"), [(1, 0), (2, 0), (2, 2)])
def test_each_agent_is_a_member(count, cpus):
    env = as_vec_env(games(count, cpus))
    assert (env.num_envs, env.observation_space, env.action_space) == (2 * count, Guessing.seen, Guessing.choices)
    env.reset()
    assert env.action_masks()[:, 2].tolist() == [False, True] * count

    for time in [1, 2, 0, 1]:
        observations, rewards, dones, infos = env.step([1, 1] * count)
        assert observations.tolist() == [[0, time], [1, time]] * count and rewards.tolist() == [0, 1] * count
        assert dones.tolist() == [time == 0] * 2 * count
        if time == 0:
            assert [info["terminal_observation"].tolist() for info in infos] == [[0, 3], [1, 3]] * count
            assert all(info["TimeLimit.truncated"] for info in infos)
    assert env.render("rgb_array").shape == (6, 8, 3)
    env.close()


def test_a_wrapper_takes_it():
    env = VecFrameStack(games(), 2)
    env.reset()
    infos = [env.step([0] * 4)[3] for _ in range(3)][-1]
    assert infos[1]["terminal_observation"].tolist() == [1, 2, 1, 3]


def test_what_cannot_be_done_is_explained():
    with pytest.raises(TypeError, match="PettingZoo game.*pettingzoo_env_to_vec_env_v1"):
        as_vec_env(Guessing())
    with pytest.raises(TypeError, match="VecEnv of Stable Baselines3.*base_class='gymnasium'"):
        as_vec_env(
            type("SB3VecEnvWrapper", (), {"num_envs": 2} | dict.fromkeys(["step", "reset", "env_is_wrapped"], print))()
        )
    env = as_vec_env(games())
    env.reset()
    with pytest.raises(ValueError, match="cannot restart only some agents"):
        env.reset_envs([0])
    with pytest.raises(ValueError, match="Leave out indices"):
        env.render("rgb_array", indices=1)


def test_one_policy_learns_to_play_every_agent():
    from baselines_tf2 import PPO2

    model = PPO2("MlpPolicy", games(), n_steps=32, learning_rate=3e-3, seed=0).learn(4096)
    assert {episode["l"] for episode in model.ep_info_buf} == {3}
    assert evaluate_policy(model, games(), 8) == (3, 0)


def test_a_game_of_pettingzoos_own_plays_as_it_does_alone():
    def make():
        return pettingzoo.make("parallel", "butterfly/knights_archers_zombies-v11", max_cycles=20)

    env, alone = as_vec_env(supersuit.pettingzoo_env_to_vec_env_v1(make())), make()
    env.seed(1), env.reset(), alone.reset(seed=1)
    for actions in np.random.default_rng(0).integers(6, size=(20, env.num_envs)):
        _, _, dones, infos = env.step(actions)
        last = alone.step(dict(zip(alone.possible_agents, actions, strict=True)))[0]
    assert dones.all()
    np.testing.assert_allclose([info["terminal_observation"] for info in infos], list(last.values()))
