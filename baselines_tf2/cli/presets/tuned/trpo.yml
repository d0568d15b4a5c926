all: {source: zoo}

classic_control: &car {source: zoo with normalization, n_timesteps: 1000000, normalize: true}
CartPole:
  {n_timesteps: 1000000, timesteps_per_batch: 512, max_kl: 0.001, cg_damping: 0.001, lam: 1, vf_stepsize: 1.0e-4,
   ran: CartPole-v1}
MountainCar: {<<: *car, ran: MountainCar-v0}
MountainCarContinuous:
  {n_timesteps: 120000, timesteps_per_batch: 32, max_kl: 1.77e-6, cg_iters: 20, cg_damping: 2.0e-4, gamma: 0.9999,
   lam: 0.95, vf_iters: 10, vf_stepsize: 0.0463, ran: MountainCarContinuous-v0}
Pendulum:
  {n_timesteps: 300000, max_kl: 1.93e-4, cg_damping: 2.35e-5, lam: 0.9, entcoeff: 0.01118, vf_iters: 10,
   vf_stepsize: 0.00428, ran: Pendulum-v1}

box2d: &lander {n_timesteps: 1000000, cg_damping: 0.1, vf_iters: 5, vf_stepsize: 0.001}
BipedalWalker: &walker
  {<<: *lander, n_timesteps: 5000000, timesteps_per_batch: 2048, cg_iters: 15, lam: 0.95, entcoeff: 0.001,
   bootstrap_truncated: true, source: zoo with bootstrapping in place of its time feature}
BipedalWalkerHardcore:
  {<<: *walker, n_timesteps: 50000000, timesteps_per_batch: 4096, max_kl: 0.02, cg_iters: 20,
   bootstrap_truncated: false, source: zoo}
LunarLander: {<<: *lander, n_timesteps: 2000000, ran: LunarLander-v3}
LunarLanderContinuous: *lander

mujoco: &legs
  {source: zoo3, n_timesteps: 1000000, normalize: true, n_envs: 2, timesteps_per_batch: 2048, cg_iters: 25,
   cg_damping: 0.1, lam: 0.95, vf_iters: 20, vf_stepsize: 0.001, bootstrap_truncated: true}
HalfCheetah: {<<: *legs, max_kl: 0.04}
Humanoid: {<<: *legs, n_timesteps: 2000000}
Swimmer: {<<: *legs, gamma: 0.9999, normalize: {gamma: 0.9999}}

atari:
  {n_timesteps: 10000000, timesteps_per_batch: 512, max_kl: 0.001, cg_damping: 0.001, entcoeff: 0.01, gamma: 0.98,
   lam: 1, vf_stepsize: 1.0e-4}
