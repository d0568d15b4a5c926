all: {source: zoo3}

classic_control: &pendulum {n_timesteps: 20000, learning_rate: 1.0e-3}
Pendulum: {<<: *pendulum, ran: Pendulum-v1}
MountainCarContinuous:
  {source: zoo for SAC with 10-step returns, n_timesteps: 60000, buffer_size: 50000, batch_size: 64, learning_starts: 0,
   n_step_returns: 10, noise_type: ornstein-uhlenbeck, noise_std: 0.5, policy_kwargs: {layers: [64, 64]},
   ran: MountainCarContinuous-v0}

box2d: &lander
  {n_timesteps: 500000, learning_rate: lin_7.3e-4, tau: 0.01, learning_starts: 10000, policy_kwargs: {layers: [400, 300]}}
LunarLanderContinuous: *lander
BipedalWalker:
  {<<: *lander, source: zoo3 without gSDE, learning_rate: 7.3e-4, buffer_size: 300000, gamma: 0.98, tau: 0.02,
   train_freq: 64, gradient_steps: 64}
BipedalWalkerHardcore: {<<: *lander, n_timesteps: 2000000}

mujoco: &legs {n_timesteps: 1000000, learning_starts: 10000}
Hopper: {<<: *legs, top_quantiles_to_drop_per_net: 5}
Humanoid: {<<: *legs, n_timesteps: 2000000}
Swimmer: {<<: *legs, gamma: 0.999}
