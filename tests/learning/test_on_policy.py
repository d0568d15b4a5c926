"""Training from scratch. The CartPole settings of PPO2, A2C, ACER and ACKTR are the RL Baselines Zoo's."""

import statistics

import pytest

import baselines_tf2
from baselines_tf2.common import make_vec_env
from baselines_tf2.common.evaluation import evaluate_policy
from baselines_tf2.common.vec_env import VecNormalize
from baselines_tf2.gail import ExpertDataset, generate_expert_traj

pytestmark = pytest.mark.slow

PPO2_CARTPOLE = {"n_steps": 32, "nminibatches": 1, "noptepochs": 20, "gamma": 0.98, "lam": 0.8, "ent_coef": 0.0}
PPO2_CARTPOLE |= {"learning_rate": lambda left: 1e-3 * left, "cliprange": lambda left: 0.2 * left}
# Algorithm, seeds, envs, timesteps and settings. Where a run sometimes ends badly, the median of five is judged.
CARTPOLE = [
    *[("PPO2", [seed], 8, 100_000, PPO2_CARTPOLE) for seed in range(3)],
    ("A2C", [0], 8, 300_000, {"ent_coef": 0.0}),
    ("ACER", [0], 8, 500_000, {"ent_coef": 0.0}),
    ("ACKTR", range(5), 8, 500_000, {"ent_coef": 0.0}),
    ("TRPO", [0], 4, 300_000, {"lam": 1.0, "vf_stepsize": 1e-3}),
    ("PPO1", [0], 4, 100_000, {}),
]
# A short horizon and scaled rewards make Pendulum several times quicker to learn.
PENDULUM = [
    (
        "PPO2",
        [0],
        8,
        150_000,
        {"n_steps": 256, "nminibatches": 32, "noptepochs": 10, "learning_rate": 1e-3, "ent_coef": 0},
    ),
    ("A2C", range(5), 8, 1_000_000, {"ent_coef": 0.0}),
    ("ACKTR", [0], 8, 250_000, {"n_steps": 16, "ent_coef": 0.0, "learning_rate": 0.1, "gae_lambda": 0.95}),
    ("TRPO", [0], 8, 200_000, {"lam": 0.95, "vf_iters": 10, "vf_stepsize": 3e-3, "cg_damping": 0.1}),
    ("PPO1", [0], 8, 150_000, {"timesteps_per_actorbatch": 2048, "optim_epochs": 10, "entcoeff": 0.0}),
]


def score(model, env):
    mean, std = evaluate_policy(model, env, n_eval_episodes=20)
    print(f"\n{model.ALGORITHM}, seed {model.seed}, {model.num_timesteps} steps: {mean:.0f} +/- {std:.0f}")
    return mean


def cases(rows):
    return pytest.mark.parametrize("case", rows, ids=[f"{row[0]}-{row[1][0]}" for row in rows])


@cases(CARTPOLE)
def test_cartpole(case):
    algorithm, seeds, n_envs, timesteps, settings = case

    def run(seed):
        env = make_vec_env("CartPole-v1", n_envs)
        model = getattr(baselines_tf2, algorithm)("MlpPolicy", env, seed=seed, **settings)
        return score(model.learn(timesteps), make_vec_env("CartPole-v1", 10, seed=100))

    assert statistics.median(map(run, seeds)) >= 475


@cases(PENDULUM)
def test_pendulum(case):
    algorithm, seeds, n_envs, timesteps, settings = case

    def run(seed):
        env = make_vec_env("Pendulum-v1", n_envs)
        # RMSProp's first steps are small already, and A2C does not standardize its advantages.
        env = env if algorithm == "A2C" else VecNormalize(env, norm_obs=False, gamma=0.9)
        model = getattr(baselines_tf2, algorithm)(
            "MlpPolicy", env, gamma=0.9, bootstrap_truncated=True, seed=seed, **settings
        )
        return score(model.learn(timesteps), make_vec_env("Pendulum-v1", 10, seed=100))

    assert statistics.median(map(run, seeds)) > -300


def test_gail_imitates_a_cartpole_expert():
    def lean_into_the_fall(observations):
        return (observations @ [0.05, 0.2, 1.0, 0.5] > 0).astype(int)

    recording = generate_expert_traj(lean_into_the_fall, env=make_vec_env("CartPole-v1", seed=0), n_episodes=5)
    model = baselines_tf2.GAIL("MlpPolicy", make_vec_env("CartPole-v1", 4), ExpertDataset(traj_data=recording), seed=0)

    assert min(recording["episode_returns"]) == 500
    assert score(model.learn(100_000), make_vec_env("CartPole-v1", 10, seed=100)) >= 475
