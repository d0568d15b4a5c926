all: {source: zoo}

classic_control: &car {n_timesteps: 1000000, normalize: true, n_envs: 16, ent_coef: 0.0}
Acrobot: {<<: *car, n_timesteps: 500000, ran: Acrobot-v1}
CartPole: {n_timesteps: 500000, n_envs: 8, ent_coef: 0.0, ran: CartPole-v1}
MountainCar: {<<: *car, ran: MountainCar-v0}

box2d: &lander {n_timesteps: 1000000, n_envs: 16, gamma: 0.999}
LunarLander: {<<: *lander, ran: LunarLander-v3}

atari: {n_timesteps: 10000000, n_envs: 16, lr_schedule: constant}
