"""Each off-policy algorithm learns a task from scratch."""

import numpy as np
import pytest

from baselines_tf2 import DDPG, DQN, HER, SAC, TD3, TQC
from baselines_tf2.common.bit_flipping_env import BitFlippingEnv
from baselines_tf2.common.callbacks import EvalCallback, StopTrainingOnRewardThreshold
from baselines_tf2.common.cmd_util import make_vec_env
from baselines_tf2.common.evaluation import evaluate_policy
from baselines_tf2.common.noise import NormalActionNoise

pytestmark = pytest.mark.slow
_SOFT = {"learning_rate": 2e-3, "train_freq": 20, "gradient_steps": -1, "batch_size": 128}


def score_after_training(model, env_id, budget, good_enough, eval_freq):
    """Train until a validation run is good enough, then score on 50 episodes with other starts."""
    stop = StopTrainingOnRewardThreshold(good_enough)
    model.learn(budget, EvalCallback(make_vec_env(env_id, seed=100), stop, 10, eval_freq, verbose=0))
    score, _ = evaluate_policy(model, make_vec_env(env_id, seed=200), n_eval_episodes=50)
    print(f"\n{type(model).__name__} on {env_id}: {score:.1f} after {model.num_timesteps} steps")
    return score


def test_dqn_learns_cartpole():
    options = {"learning_rate": 1e-3, "batch_size": 64, "train_freq": 16, "gradient_steps": 0.5}
    model = DQN("MlpPolicy", "CartPole-v1", target_network_update_freq=250, seed=0, **options)

    assert score_after_training(model, "CartPole-v1", 100_000, 499, 2500) >= 475


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        (SAC, _SOFT),
        (SAC, {**_SOFT, "value_network": False}),
        (TQC, {**_SOFT, "policy_kwargs": {"layers": [64, 64]}}),
        (TD3, {"learning_rate": 2e-3, "learning_starts": 1000, "action_noise": NormalActionNoise(0, 0.1)}),
        (DDPG, {"actor_lr": 3e-4, "critic_lr": 2e-3, "nb_train_steps": -1, "random_exploration": 0.3}),
    ],
)
def test_learns_pendulum(algorithm, options):
    model = algorithm("MlpPolicy", "Pendulum-v1", gamma=0.98, tau=0.01, bootstrap_truncated=True, seed=0, **options)

    assert score_after_training(model, "Pendulum-v1", 20_000, -170, 2000) > -200


def test_her_solves_ten_bit_flipping():
    env = BitFlippingEnv(10)
    model = HER("MlpPolicy", env, DQN, learning_rate=1e-3, batch_size=64, train_freq=8, gradient_steps=-1, seed=0)
    model.learn(15_000)

    solved = []
    for _ in range(200):
        observation, done = env.reset(), False
        while not done:
            observation, _, done, info = env.step(model.predict(observation)[0])
        solved.append(info["is_success"])
    print(f"\nHER with DQN on 10 bits: {np.mean(solved):.1%} solved after {model.num_timesteps} steps")
    assert np.mean(solved) >= 0.95
