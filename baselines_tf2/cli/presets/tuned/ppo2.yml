# Our value loss has a factor of 1/2, so vf_coef is twice that of RL Zoo 3 and of Tianshou.
all: {cliprange_vf: -1, bootstrap_truncated: true, ent_coef: 0.0, vf_coef: 1.0}

classic_control: &acrobot
  {source: zoo3, n_timesteps: 1000000, normalize: true, n_envs: 16, n_steps: 256, minibatch_size: 64, lam: 0.94,
   learning_rate: 3.0e-4}
Acrobot: {<<: *acrobot, ran: Acrobot-v1}
CartPole:
  {source: zoo3, n_timesteps: 100000, n_envs: 8, n_steps: 32, minibatch_size: 256, noptepochs: 20, gamma: 0.98,
   lam: 0.8, learning_rate: lin_1e-3, cliprange: lin_0.2, ran: CartPole-v1}
MountainCar:
  {source: zoo3, n_timesteps: 1000000, normalize: true, n_envs: 16, n_steps: 16, minibatch_size: 64, lam: 0.98,
   learning_rate: 3.0e-4, ran: MountainCar-v0}
MountainCarContinuous:
  {source: zoo, n_timesteps: 1000000, normalize: true, n_envs: 16, n_steps: 256, minibatch_size: 512, lam: 0.94,
   vf_coef: 0.5, cliprange_vf: null, bootstrap_truncated: false, ran: MountainCarContinuous-v0}
Pendulum:
  {source: zoo3 without gSDE, n_timesteps: 100000, n_envs: 4, n_steps: 1024, minibatch_size: 64, noptepochs: 10,
   gamma: 0.9, learning_rate: 1.0e-3, ran: Pendulum-v1}

box2d: &lander
  {source: zoo3, n_timesteps: 1000000, n_envs: 16, n_steps: 1024, minibatch_size: 64, gamma: 0.999, lam: 0.98,
   ent_coef: 0.01, learning_rate: 3.0e-4}
LunarLander: {<<: *lander, ran: LunarLander-v3}
LunarLanderContinuous: *lander
BipedalWalker:
  {source: zoo3, n_timesteps: 5000000, normalize: {gamma: 0.999}, n_envs: 32, n_steps: 2048, minibatch_size: 64,
   noptepochs: 10, gamma: 0.999, learning_rate: 3.0e-4, cliprange: 0.18}
BipedalWalkerHardcore:
  {source: zoo3, n_timesteps: 100000000, normalize: true, n_envs: 16, n_steps: 2048, minibatch_size: 64,
   noptepochs: 10, ent_coef: 0.001, learning_rate: lin_2.5e-4, cliprange: lin_0.2}
car_racing:
  {source: zoo3 without gSDE and its wrappers, n_timesteps: 4000000, policy: CnnPolicy, frame_stack: 2, n_envs: 8,
   normalize: {norm_obs: false}, n_steps: 512, minibatch_size: 128, noptepochs: 10, learning_rate: lin_1e-4,
   policy_kwargs: {ortho_init: false}}

mujoco: &tianshou
  {source: tianshou with a rate that ends at 0, n_timesteps: 1000000, normalize: true, n_envs: 8, n_steps: 256,
   minibatch_size: 64, noptepochs: 10, learning_rate: lin_3e-4, vf_coef: 0.5, normalize_advantage: false,
   recompute_advantages: true, policy_kwargs: {log_std_init: -0.5}}
Ant: {<<: *tianshou, ran: Ant-v4}
Hopper: {<<: *tianshou, ran: Hopper-v4}
Walker2d: {<<: *tianshou, ran: Walker2d-v4}
HalfCheetah:
  {<<: *tianshou, source: "tianshou with zoo3's discounts and our own minibatches, network and normalized advantages",
   ran: HalfCheetah-v4, normalize: {gamma: 0.98}, gamma: 0.98, lam: 0.92, minibatch_size: 128,
   normalize_advantage: true, policy_kwargs: {layers: [128, 128], act_fun: relu, log_std_init: -1, ortho_init: false}}
Humanoid:
  {source: zoo3, n_timesteps: 10000000, normalize: {gamma: 0.95}, n_steps: 512, minibatch_size: 256, noptepochs: 5,
   gamma: 0.95, lam: 0.9, learning_rate: 3.56987e-5, cliprange: 0.3, ent_coef: 0.00238306, vf_coef: 0.863784,
   max_grad_norm: 2, policy_kwargs: &wide {layers: [256, 256], act_fun: relu, log_std_init: -2, ortho_init: false}}
HumanoidStandup:
  {source: zoo3, n_timesteps: 10000000, normalize: true, n_steps: 512, minibatch_size: 32, noptepochs: 20, lam: 0.9,
   learning_rate: 2.55673e-5, cliprange: 0.3, ent_coef: 3.62109e-6, vf_coef: 0.861586, max_grad_norm: 0.7,
   policy_kwargs: *wide}
InvertedDoublePendulum:
  {source: zoo3, n_timesteps: 1000000, normalize: {gamma: 0.98}, n_steps: 128, minibatch_size: 128, noptepochs: 10,
   gamma: 0.98, lam: 0.8, learning_rate: 1.55454e-4, cliprange: 0.4, ent_coef: 1.05057e-6, vf_coef: 1.391858}
InvertedPendulum:
  {source: zoo3, n_timesteps: 1000000, normalize: {gamma: 0.999}, n_steps: 32, minibatch_size: 32, noptepochs: 5,
   gamma: 0.999, lam: 0.9, learning_rate: 2.22425e-4, cliprange: 0.4, ent_coef: 1.37976e-7, vf_coef: 0.39632,
   max_grad_norm: 0.3}
Reacher:
  {source: zoo3, n_timesteps: 1000000, normalize: {gamma: 0.9}, n_steps: 512, minibatch_size: 32, noptepochs: 5,
   gamma: 0.9, lam: 1.0, learning_rate: 1.04019e-4, cliprange: 0.3, ent_coef: 7.52585e-8, vf_coef: 1.900736,
   max_grad_norm: 0.9}
Swimmer:
  {source: zoo3, n_timesteps: 1000000, normalize: {gamma: 0.9999}, n_envs: 4, n_steps: 1024, minibatch_size: 256,
   noptepochs: 10, gamma: 0.9999, lam: 0.98, learning_rate: 6.0e-4}

atari:
  {source: zoo, n_timesteps: 10000000, n_envs: 8, n_steps: 128, minibatch_size: 256, learning_rate: lin_2.5e-4,
   cliprange: lin_0.1, ent_coef: 0.01, vf_coef: 0.5, bootstrap_truncated: false}
