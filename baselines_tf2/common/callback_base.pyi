from baselines_tf2.reporting.callback_base import *
