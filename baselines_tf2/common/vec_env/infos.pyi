from baselines_tf2.envs.vec_env.infos import *
