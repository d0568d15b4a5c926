import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from baselines_tf2 import DDPG, DQN, HER, SAC, TD3
from baselines_tf2.common.bit_flipping_env import BitFlippingEnv
from baselines_tf2.common.buffers import ReplayBuffer
from baselines_tf2.common.callbacks import CheckpointCallback
from baselines_tf2.common.vec_env import DummyVecEnv
from baselines_tf2.her import HERGoalEnvWrapper, HindsightExperienceReplayWrapper
from tests.off_policy_tools import Walk, assert_same_weights

TINY = {"policy_kwargs": {"layers": [5]}, "batch_size": 4, "seed": 0}


class Climb(gymnasium.Env):
    """Observes 10 + step, has achieved the step, wants 9, and is cut off after ``length`` steps."""

    highs = {"observation": 30, "achieved_goal": 10, "desired_goal": 20}
    observation_space = spaces.Dict({key: spaces.Box(0, high, (1,)) for key, high in highs.items()})
    action_space = spaces.Box(-1, 1, (1,))

    def __init__(self, length=3):
        self.length = length

    def look(self):
        return dict(zip(self.highs, np.float32([[10 + self.t], [self.t], [9]]), strict=True))

    def reset(self, *, seed=None, options=None):
        self.t = 0
        return self.look(), {}

    def step(self, _action):
        self.t += 1
        return self.look(), self.t - 9.0, False, self.t == self.length, {"bonus": 100 * self.t}

    def compute_reward(self, achieved_goal, desired_goal, info):
        return achieved_goal - desired_goal + info["bonus"]


@pytest.mark.parametrize(
    ("strategy", "goals"),
    [
        ("future", [{1, 2}, {2}, set()]),
        ("final", [{2}] * 3),
        ("episode", [{0, 1, 2}] * 3),
        ("random", [{7, 0}, {7, 0, 1}, {7, 0, 1, 2}]),
    ],
)
def test_each_step_is_followed_by_relabeled_copies(strategy, goals):
    inner = ReplayBuffer(5000)
    inner.generator = np.random.RandomState(0)
    inner.add(np.array([0, 7, 0]), 0, 0, np.zeros(3), 0)
    buffer = HindsightExperienceReplayWrapper(inner, 900, strategy, HERGoalEnvWrapper(Climb()))
    for t in range(3):
        assert len(buffer) == 1
        buffer.add([10 + t, t, 9], t, -1, [11 + t, t + 1, 9], t == 2, {"bonus": 100 * t})

    rows = [[np.asarray(part).tolist() for part in row] for row in inner.storage[1:]]
    for t, allowed in enumerate(goals):
        real, *copies = [row for row in rows if row[1] == t]
        assert real == [[10 + t, t, 9], t, -1, [11 + t, t + 1, 9], t == 2]
        chosen = [row[0][2] for row in copies]
        assert copies == [[[10 + t, t, goal], t, t + 1 - goal + 100 * t, [11 + t, t + 1, goal], 0] for goal in chosen]
        assert len(copies) == (900 if allowed else 0) and set(chosen) <= allowed
        assert strategy == "random" or set(chosen) == allowed
    assert strategy != "random" or 7 in {row[0][2] for row in rows}


@pytest.mark.parametrize("algorithm", [SAC, TD3, DDPG])
def test_episodes_of_several_envs_stay_apart_over_two_calls(algorithm):
    env, idle = DummyVecEnv([lambda: Climb(2), Climb]), {"nb_train_steps" if algorithm is DDPG else "gradient_steps": 0}
    model = HER("MlpPolicy", env, algorithm, 1, "final", bootstrap_truncated=True, **idle, **TINY)

    model.learn(2)
    model.learn(4, reset_num_timesteps=False)

    following = [row[3][1:].tolist() for row in model.replay_buffer.replay_buffer.storage]
    assert following == [[1, 9], [1, 1], [2, 9], [2, 1], [1, 9], [1, 2], [2, 9], [2, 2], [3, 9], [3, 2]]
    assert model.num_timesteps == 6 and model.model.observation_space.high.tolist() == [30, 10, 20]
    assert model.predict(env.reset())[0].shape == (2, 1)


def test_a_callbacks_checkpoint_is_a_her_file_that_resumes_exactly():
    model = HER("MlpPolicy", Climb(), TD3, 2, "episode", learning_starts=0, train_freq=2, gradient_steps=0.5, **TINY)
    inner = model.learn(9, CheckpointCallback(9, "."))
    model.save("whole", include_replay=True)
    loaded = HER.load("whole", Climb())

    for her in (model, loaded):
        her.gamma = 0.5
        her.learn(9, reset_num_timesteps=False)

    assert_same_weights(model, loaded)
    assert inner is model.model and inner.gamma == 0.5 and loaded.n_updates == 8
    observation, _ = Climb().reset()
    without_env = HER.load("rl_model_9_steps")
    assert without_env.n_sampled_goal == 2 and without_env.observation_space == Climb.observation_space
    np.testing.assert_array_equal(without_env.predict(observation)[0], TD3.load("whole").predict([10, 0, 9])[0])
    with pytest.raises(ValueError, match="a model of TD3, not of SAC"):
        SAC.load("whole")


@pytest.mark.parametrize("discrete", [False, True])
def test_dqn_takes_bits_and_integers(discrete):
    env = BitFlippingEnv(3, discrete_obs_space=discrete)
    model = HER("MlpPolicy", env, DQN, gradient_steps=0, **TINY)

    model.learn(12)

    assert len(model.replay_buffer) > 12 and model.action_probability(env.reset()).shape == (3,)


def test_a_seed_given_to_learn_decides_the_exploration():
    models = [HER("MlpPolicy", Climb(), SAC, gradient_steps=0, **TINY).learn(3, seed=seed) for seed in (1, 1, 2)]
    first, again, other = ([row[1] for row in model.replay_buffer.replay_buffer.storage] for model in models)

    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_misuse_is_refused():
    with pytest.raises(ValueError, match="needs a goal env"):
        HER("MlpPolicy", Walk(), SAC)
    with pytest.raises(ValueError, match="model_class must be"):
        HER("MlpPolicy", Climb(), "SAC")
    with pytest.raises(ValueError, match="goal_selection_strategy must be one of"):
        HER("MlpPolicy", Climb(), SAC, goal_selection_strategy="past")
    with pytest.raises(ValueError, match="prioritized_replay=False"):
        HER("MlpPolicy", BitFlippingEnv(), DQN, prioritized_replay=True).learn(1)
