from baselines_tf2.envs.vec_env.base_vec_env import *
