from baselines_tf2.envs.vec_env.vec_normalize import *
