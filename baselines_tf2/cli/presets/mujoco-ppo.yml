algorithm: PPO2
policy: MlpPolicy
n_timesteps: 1000000
normalize: true
n_steps: 2048
noptepochs: 10
minibatch_size: 64
learning_rate: lin_3e-4
cliprange_vf: -1  # no clipping of the values
ent_coef: 0.0
bootstrap_truncated: true
