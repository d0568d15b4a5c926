# RL Zoo 3's DQN has neither double Q-learning nor dueling.
all: {source: zoo3, double_q: false, bootstrap_truncated: true, policy_kwargs: {layers: [256, 256], dueling: false}}

classic_control: &lander
  {n_timesteps: 100000, learning_rate: 6.3e-4, batch_size: 128, learning_starts: 0, target_network_update_freq: 250,
   train_freq: 4, gradient_steps: -1, exploration_fraction: 0.12, exploration_final_eps: 0.1}
Acrobot: {<<: *lander, ran: Acrobot-v1}
CartPole:
  {n_timesteps: 50000, learning_rate: 2.3e-3, batch_size: 64, buffer_size: 100000, target_network_update_freq: 10,
   train_freq: 256, gradient_steps: 128, exploration_fraction: 0.16, exploration_final_eps: 0.04, ran: CartPole-v1}
MountainCar:
  {n_timesteps: 120000, learning_rate: 4.0e-3, batch_size: 128, buffer_size: 10000, gamma: 0.98,
   target_network_update_freq: 600, train_freq: 16, gradient_steps: 8, exploration_fraction: 0.2,
   exploration_final_eps: 0.07, ran: MountainCar-v0}

box2d: *lander
LunarLander: {<<: *lander, ran: LunarLander-v3}

atari:
  {source: zoo, n_timesteps: 10000000, learning_rate: 1.0e-4, buffer_size: 10000, learning_starts: 10000,
   target_network_update_freq: 1000, train_freq: 4, exploration_final_eps: 0.01, prioritized_replay: true,
   double_q: true, bootstrap_truncated: false, policy_kwargs: {}}
