all: {source: stable_baselines}

mujoco: &legs
  {source: stable_baselines with normalization and bootstrapping, n_timesteps: 1000000, normalize: true,
   timesteps_per_actorbatch: 2048, optim_epochs: 10, optim_stepsize: 3.0e-4, entcoeff: 0.0, bootstrap_truncated: true}
classic_control: *legs
box2d: *legs

atari: {n_timesteps: 10000000}
