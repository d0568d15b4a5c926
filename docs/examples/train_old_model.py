"""How tf1_cartpole.zip was made. Run it with Stable Baselines 2.10.2 on Python 3.7, not with this library.

The training is short on purpose, so that retrain_old_model.py has something left to learn.
"""

from stable_baselines import PPO2
from stable_baselines.common import make_vec_env

model = PPO2(
    "MlpPolicy",
    make_vec_env("CartPole-v1", n_envs=8),
    n_steps=32,
    nminibatches=1,
    noptepochs=20,
    gamma=0.98,
    lam=0.8,
    ent_coef=0.0,
    learning_rate=lambda remaining: 1e-3 * remaining,
    cliprange=lambda remaining: 0.2 * remaining,
    seed=0,
)
model.learn(1536).save("tf1_cartpole")
