from baselines_tf2.a2c import A2C as A2C
from baselines_tf2.acer import ACER as ACER
from baselines_tf2.acktr import ACKTR as ACKTR
from baselines_tf2.cli.tuned import tuned_model as tuned_model
from baselines_tf2.cli.tuned import tuned_settings as tuned_settings
from baselines_tf2.ddpg import DDPG as DDPG
from baselines_tf2.deepq import DQN as DQN
from baselines_tf2.gail import GAIL as GAIL
from baselines_tf2.her import HER as HER
from baselines_tf2.ppo1 import PPO1 as PPO1
from baselines_tf2.ppo2 import PPO2 as PPO2
from baselines_tf2.sac import SAC as SAC
from baselines_tf2.td3 import TD3 as TD3
from baselines_tf2.tqc import TQC as TQC
from baselines_tf2.trpo_mpi import TRPO as TRPO

__version__: str
