all:
  {source: zoo3, bootstrap_truncated: true, learning_rate: 1.0e-3, buffer_size: 1000000, batch_size: 256,
   learning_starts: 10000, train_freq: 1, gradient_steps: 1, noise_type: normal, noise_std: 0.1,
   policy_kwargs: {layers: [400, 300]}}

classic_control: &pendulum {n_timesteps: 20000, gamma: 0.98, buffer_size: 200000}
Pendulum: {<<: *pendulum, ran: Pendulum-v1}
MountainCarContinuous:
  {n_timesteps: 300000, learning_starts: 100, noise_type: ornstein-uhlenbeck, noise_std: 0.5,
   ran: MountainCarContinuous-v0}

box2d: &lander {<<: *pendulum, n_timesteps: 300000}
LunarLanderContinuous: *lander
BipedalWalker: {<<: *lander, n_timesteps: 1000000}
BipedalWalkerHardcore: {n_timesteps: 10000000, learning_rate: lin_7e-4}

mujoco: {n_timesteps: 1000000}
Humanoid: {n_timesteps: 2000000}
Swimmer: {n_timesteps: 1000000, gamma: 0.9999}
