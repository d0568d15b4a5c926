from baselines_tf2.envs.env_api import *
