import numpy as np

from baselines_tf2.common import make_vec_env
from docs.benchmarks.cartpole_race import score


def test_a_score_counts_each_members_first_episode_only():
    class PushingRight:
        def predict(self, observations):
            return np.ones(len(observations), int), None

    env = make_vec_env("CartPole-v1", 8, seed=0)

    mean = score(PushingRight(), env)

    firsts = [returns[0] for returns in env.env_method("get_episode_rewards")]
    assert mean == np.mean(firsts) and len(set(firsts)) > 1
