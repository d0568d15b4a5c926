import pytest

import baselines_tf2
from baselines_tf2 import PPO2, common
from baselines_tf2.batched import make_batched_env
from baselines_tf2.common.evaluation import evaluate_policy
from baselines_tf2.common.vec_env import VecNormalize
from docs.benchmarks.cartpole_race import make_batched_model
from tests.batched.tasks import require_brax

pytestmark = pytest.mark.slow


def test_ppo2_learns_gymnasiums_cartpole_on_the_batched_one():
    model, budget = make_batched_model(baselines_tf2, common, seed=0)

    model.learn(budget)

    assert evaluate_policy(model, common.make_vec_env("CartPole-v1", 20, seed=1), 20, deterministic=False)[0] >= 475


def test_ppo2_learns_braxs_inverted_pendulum():
    require_brax()
    env = VecNormalize(make_batched_env("brax:inverted_pendulum", 128))
    options = {"n_steps": 32, "noptepochs": 8, "ent_coef": 0.0, "learning_rate": lambda left: 2e-3 * left}
    model = PPO2("MlpPolicy", env, bootstrap_truncated=True, seed=0, **options)

    def mean_return():
        env.training = env.norm_reward = False
        mean, _ = evaluate_policy(model, env, env.num_envs)
        env.training = env.norm_reward = True
        return mean

    before = mean_return()
    model.learn(200_000)
    after = mean_return()

    print(f"mean return {before:.0f} before and {after:.0f} after training")
    assert before < 100 and after >= 950  # An episode lasts at most 1000 steps, each worth 1.
