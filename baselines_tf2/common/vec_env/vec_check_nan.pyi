from baselines_tf2.envs.vec_env.vec_check_nan import *
