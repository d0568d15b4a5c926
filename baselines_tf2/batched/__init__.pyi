from baselines_tf2.batched.brax_vec_env import BraxVecEnv as BraxVecEnv
from baselines_tf2.batched.making import make_batched_env as make_batched_env
from baselines_tf2.batched.tensor_env import TensorEnv as TensorEnv
from baselines_tf2.batched.tensor_vec_env import TensorVecEnv as TensorVecEnv
