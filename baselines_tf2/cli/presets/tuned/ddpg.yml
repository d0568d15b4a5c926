all: {source: zoo}

classic_control: &pendulum {n_timesteps: 200000, noise_type: ornstein-uhlenbeck, noise_std: 0.1}
Pendulum: {<<: *pendulum, ran: Pendulum-v1}
MountainCarContinuous:
  {<<: *pendulum, n_timesteps: 300000, noise_std: 0.5, buffer_size: 5000, ran: MountainCarContinuous-v0}

box2d: &lander {<<: *pendulum, n_timesteps: 600000}
LunarLanderContinuous: *lander
BipedalWalker:
  {n_timesteps: 1000000, policy: LnMlpPolicy, noise_type: adaptive-param, noise_std: 0.287, buffer_size: 100000,
   normalize_observations: true, gamma: 0.999, actor_lr: 5.27e-4, batch_size: 256}

mujoco:
  {source: zoo for PyBullet's HalfCheetah, n_timesteps: 2000000, policy: LnMlpPolicy, noise_type: normal,
   noise_std: 0.22, buffer_size: 1000000, normalize_observations: true, gamma: 0.95, batch_size: 256}
