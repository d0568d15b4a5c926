from baselines_tf2.envs.vec_env.dummy_vec_env import *
