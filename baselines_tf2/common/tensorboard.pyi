from baselines_tf2.reporting.tensorboard import *
