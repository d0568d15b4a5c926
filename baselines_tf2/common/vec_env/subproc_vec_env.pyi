from baselines_tf2.envs.vec_env.subproc_vec_env import *
