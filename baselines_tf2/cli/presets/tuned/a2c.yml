all: {source: zoo, ent_coef: 0.0}

classic_control: &car {n_timesteps: 1000000, normalize: true, n_envs: 16}
Acrobot: {<<: *car, n_timesteps: 500000, ran: Acrobot-v1}
CartPole: {n_timesteps: 500000, n_envs: 8, ran: CartPole-v1}
MountainCar: {<<: *car, ran: MountainCar-v0}
MountainCarContinuous: {<<: *car, ran: MountainCarContinuous-v0}
Pendulum: {n_timesteps: 2000000, n_envs: 8, gamma: 0.95, ran: Pendulum-v1}

box2d: &walker {n_timesteps: 5000000, normalize: true, n_envs: 16, lr_schedule: linear}
BipedalWalker: *walker
BipedalWalkerHardcore: {<<: *walker, n_timesteps: 100000000, frame_stack: 4, ent_coef: 0.001}
LunarLander:
  {n_timesteps: 200000, n_envs: 8, gamma: 0.995, learning_rate: 8.3e-4, lr_schedule: linear, ent_coef: 1.0e-5,
   ran: LunarLander-v3}
LunarLanderContinuous: {<<: *walker, gamma: 0.999, ent_coef: 0.001}

mujoco:
  {source: zoo for PyBullet's HalfCheetah, n_timesteps: 2000000, normalize: true, n_envs: 4, n_steps: 32, vf_coef: 0.5,
   learning_rate: 2.0e-3, lr_schedule: linear}

atari: {n_timesteps: 10000000, n_envs: 16, ent_coef: 0.01}
