"""N-step rows, against sums that are taken from the steps of envs whose observations name them."""

import gymnasium
import numpy as np
import pytest
import tensorflow as tf
from gymnasium import spaces

from baselines_tf2 import DQN, HER, TD3
from baselines_tf2.common.bit_flipping_env import BitFlippingEnv
from baselines_tf2.common.buffers import ReplayBuffer
from baselines_tf2.common.vec_env import DummyVecEnv, VecNormalize
from baselines_tf2.experience.replay import bellman_targets
from baselines_tf2.storage import read_model
from tests.off_policy_tools import tiny

GAMMA = 0.5


class Counter(gymnasium.Env):
    """Observes its episodes' length and the steps taken, and pays 10 times the one plus the other."""

    observation_space, action_space = spaces.Box(0, 99, (2,), np.float32), spaces.Discrete(2)

    def __init__(self, length):
        self.length = length

    def reset(self, *, seed=None, options=None):
        self.t = 0
        return np.float32([self.length, 0]), {}

    def step(self, action):
        self.t += 1
        ended, odd = self.t == self.length, self.length % 2 == 1
        return np.float32([self.length, self.t]), 10.0 * self.length + self.t, ended and not odd, ended and odd, {}


def counters(*lengths):
    return DummyVecEnv([lambda length=length: Counter(length) for length in lengths])


def collecting(env, algorithm=DQN, **options):
    return tiny(algorithm, env, **{"n_step_returns": 3, "gamma": GAMMA, "learning_starts": 10**6, **options})


def rows_of(model):
    batches = {name: x[0] for name, x in model.draw_batches(1).items()}
    columns = *batches["observations"].T, batches["next_observations"][:, 1]
    return set(zip(*columns, batches["rewards"], batches["discounts"], batches["dones"], strict=True))


def expected(length, first_step, n_steps, bootstraps=False):
    """The rows that start at the steps from ``first_step`` on, of an env that has taken ``n_steps``."""
    for step in range(first_step, n_steps):
        t = step % length
        span = min(3, length - t, n_steps - step)
        total = sum(GAMMA**i * (10 * length + t + i + 1) for i in range(span))
        yield length, t, t + span, total, GAMMA**span, t + span == length and not (bootstraps and length % 2)


class Watching(DQN):
    def replay_buffer_add(self, *transition):
        super().replay_buffer_add(*transition)


@pytest.mark.parametrize(
    ("size", "options"),
    [
        (99, {}),
        (12, {"bootstrap_truncated": True}),
        (14, {"prioritized_replay": True}),
        (13, {"algorithm": Watching, "bootstrap_truncated": True}),
        (2, {}),
    ],
)
def test_rows_stop_at_ends_at_time_limits_and_at_the_newest_step(size, options):
    lengths = (4, 5, 9)
    model = collecting(counters(*lengths), buffer_size=size, batch_size=999, **options).learn(3 * 7)
    model.learn(3 * 4, reset_num_timesteps=False)

    firsts = [max(-((size + member - 33) // 3), 0) for member in range(3)]
    bootstraps = options.get("bootstrap_truncated")
    assert rows_of(model) == {
        x for n, first in zip(lengths, firsts, strict=True) for x in expected(n, first, 11, bootstraps)
    }


@pytest.mark.parametrize("size", [6, 99])
def test_a_file_keeps_the_episodes_and_a_reset_or_another_env_starts_new_ones(size):
    collecting(counters(20), buffer_size=6, batch_size=999).learn(8).save("model", include_replay=True)
    model = DQN.load("model", counters(30, 40), buffer_size=size).learn(2).learn(2)

    kept = expected(20, 2 if size == 99 else 6, 8)
    assert rows_of(model) == {*kept, *expected(30, 0, 1), *expected(40, 0, 1)}
    assert model.n_step_returns == 3 and read_model("model").format_version == 3


def test_each_reward_is_normalized_and_clipped_before_the_sum():
    env = VecNormalize(counters(9), norm_obs=False, clip_reward=0.93, training=False, epsilon=0)
    env.ret_rms.var = 100.0**2
    model = collecting(env, batch_size=99).learn(5)

    returns = {t: total for _, t, _, total, *_ in rows_of(model)}
    assert returns[1] == pytest.approx(0.92 + GAMMA * 0.93 + GAMMA**2 * 0.93)


def test_targets_take_each_rows_discount():
    batch = {"rewards": tf.ones(3), "dones": tf.constant([0.0, 0, 1]), "discounts": tf.constant([0.5, 0.25, 0.5])}
    np.testing.assert_array_equal(bellman_targets(batch, 0.9, tf.fill([3], 8.0)), [5, 3, 1])


@pytest.mark.slow
def test_a_loss_must_use_the_discounts():
    class Unaware(TD3):
        def losses(self, weights, target, batch, inputs):
            return super().losses(weights, target, {x: batch[x] for x in batch.keys() - {"discounts"}}, inputs)

    assert tiny(TD3, every=5, updates=2, n_step_returns=2).learn(5).n_updates == 2
    with pytest.raises(ValueError, match="Unaware.losses to discount each row"):
        tiny(Unaware, n_step_returns=2).learn(5)


def test_what_hides_the_episodes_is_refused_by_name():
    class Latest(ReplayBuffer):
        def sample(self, batch_size, env=None):
            return self._encode_sample([len(self) - 1] * batch_size)

    class Twice(DQN):
        def replay_buffer_add(self, *transition):
            super().replay_buffer_add(*transition)
            super().replay_buffer_add(*transition)

    with pytest.raises(ValueError, match="n_step_returns.*HER"):
        HER("MlpPolicy", BitFlippingEnv(3), DQN, n_step_returns=2).learn(1)
    with pytest.raises(ValueError, match="n_step_returns.*Latest samples"):
        collecting(counters(4)).learn(1, replay_wrapper=lambda _: Latest(9))
    with pytest.raises(ValueError, match="n_step_returns.*Twice stores several"):
        collecting(counters(4), Twice).learn(1)
