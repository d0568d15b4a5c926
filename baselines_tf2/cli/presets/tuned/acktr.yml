all: {source: zoo, ent_coef: 0.0}

classic_control: &car {n_timesteps: 1000000, normalize: true, n_envs: 16}
Acrobot: {<<: *car, n_timesteps: 500000, ran: Acrobot-v1}
CartPole: {n_timesteps: 1000000, n_envs: 8, ran: CartPole-v1}
MountainCar: {<<: *car, ran: MountainCar-v0}
MountainCarContinuous: {<<: *car, n_timesteps: 300000, ran: MountainCarContinuous-v0}
Pendulum: {n_timesteps: 2000000, n_envs: 4, n_steps: 16, learning_rate: 0.06, lr_schedule: constant, ran: Pendulum-v1}

box2d: &lander {n_timesteps: 5000000, normalize: true, n_envs: 8, n_steps: 16, learning_rate: 0.06, lr_schedule: constant}
BipedalWalker: {<<: *lander, n_steps: 32, learning_rate: 0.298, gamma: 0.98, vf_coef: 0.38}
BipedalWalkerHardcore:
  {<<: *lander, n_timesteps: 100000000, learning_rate: 0.0675, gamma: 0.9999, vf_coef: 0.51, ent_coef: 1.25e-4}
LunarLander: {n_timesteps: 1000000, n_envs: 8, n_steps: 128, lr_schedule: constant, ent_coef: 0.01, ran: LunarLander-v3}
LunarLanderContinuous: *lander

mujoco:
  {source: zoo for PyBullet's HalfCheetah, n_timesteps: 2000000, normalize: true, n_steps: 128, learning_rate: 0.0217,
   lr_schedule: constant, gamma: 0.98, vf_coef: 0.946, bootstrap_truncated: true}

atari: {n_timesteps: 5000000, n_envs: 32, ent_coef: 0.01}
