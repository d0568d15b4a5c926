"""Alternate short `learn` calls with updates of a reward model of your own.

Here the reward model is a regression on a score that is costly to ask for: it is asked about 20 states a round.
With reset_num_timesteps=False the episodes, the optimizer and the step counter carry on from call to call.
"""

import sys

import gymnasium
import numpy as np

from baselines_tf2 import PPO2
from baselines_tf2.common.evaluation import evaluate_policy
from baselines_tf2.common.vec_env import DummyVecEnv


def costly_score(observation):
    return 1.0 - 20.0 * observation[2] ** 2


class RewardModel:
    """Linear in the squares of the observation."""

    def __init__(self):
        self.weights = np.zeros(5)
        self.seen, self.features, self.scores = [], [], []

    def __call__(self, observation):
        self.seen.append(observation)
        return float(np.append(observation**2, 1.0) @ self.weights)

    def update(self, generator):
        for observation in generator.choice(self.seen, 20):
            self.features.append(np.append(observation**2, 1.0))
            self.scores.append(costly_score(observation))
        self.weights = np.linalg.lstsq(np.array(self.features), np.array(self.scores))[0]
        self.seen.clear()


class LearnedReward(gymnasium.Wrapper):
    def __init__(self, env, reward_model):
        super().__init__(env)
        self.reward_model = reward_model

    def step(self, action):
        observation, _, terminated, truncated, info = self.env.step(action)
        return observation, self.reward_model(observation), terminated, truncated, info


def main(rounds=80):
    reward_model, generator = RewardModel(), np.random.default_rng(0)
    env = DummyVecEnv([lambda: LearnedReward(gymnasium.make("CartPole-v1"), reward_model)] * 4)
    model = PPO2("MlpPolicy", env, n_steps=64, noptepochs=10, learning_rate=1e-3, cliprange_vf=-1, seed=0)
    for _ in range(rounds):
        model.learn(model.n_batch, reset_num_timesteps=False)
        reward_model.update(generator)
    score, _ = evaluate_policy(model, gymnasium.make("CartPole-v1"), n_eval_episodes=5)
    print(f"True score after {model.num_timesteps} steps: {score:.0f}")
    return score


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
