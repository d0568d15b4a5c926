"""PPO2 with a Beta distribution of its own over bounded actions, on top of tf.distributions."""

import gym
import numpy as np
import tensorflow as tf
from stable_baselines import PPO2
from stable_baselines.common.distributions import ProbabilityDistribution
from stable_baselines.common.policies import ActorCriticPolicy, mlp_extractor


class ValveEnv(gym.Env):
    observation_space = gym.spaces.Box(0, 1, (1,))
    action_space = gym.spaces.Box(0, 1, (1,))

    def reset(self):
        self.wanted = np.random.uniform(0.2, 0.8, 1)
        return self.wanted

    def step(self, action):
        assert 0 < action[0] < 1, "a Beta sample needs no clipping"
        return self.wanted, -abs(action[0] - self.wanted[0]), True, {}


class Beta(ProbabilityDistribution):
    def __init__(self, flat):
        self.beta = tf.distributions.Beta(*tf.split(1 + tf.nn.softplus(flat), 2, axis=1))

    def mode(self):
        return self.beta.mean()

    def sample(self):
        return self.beta.sample()

    def neglogp(self, x):
        return -tf.reduce_sum(self.beta.log_prob(x), axis=1)

    def entropy(self):
        return tf.reduce_sum(self.beta.entropy(), axis=1)


class BetaPolicy(ActorCriticPolicy):
    def __init__(self, sess, ob_space, ac_space, n_env, n_steps, n_batch, reuse=False):
        super().__init__(sess, ob_space, ac_space, n_env, n_steps, n_batch, reuse=reuse)
        with tf.variable_scope("model", reuse=reuse):
            actor, critic = mlp_extractor(4 * self.processed_obs - 2, [{"pi": [16], "vf": [16]}], tf.tanh)
            self._policy, self._value_fn = tf.layers.dense(actor, 2, name="pi"), tf.layers.dense(critic, 1, name="vf")
        self._proba_distribution = Beta(self._policy)
        self._setup_init()

    def step(self, obs, state=None, mask=None, deterministic=False):
        action = self.deterministic_action if deterministic else self.action
        action, value, neglogp = self.sess.run([action, self.value_flat, self.neglogp], {self.obs_ph: obs})
        return action, value, self.initial_state, neglogp

    def proba_step(self, obs, state=None, mask=None):
        return self.sess.run(self.policy, {self.obs_ph: obs})

    def value(self, obs, state=None, mask=None):
        return self.sess.run(self.value_flat, {self.obs_ph: obs})


model = PPO2(BetaPolicy, ValveEnv(), learning_rate=1e-2, ent_coef=0, seed=0).learn(3000)

wanted = np.linspace(0.2, 0.8, 7)[:, None]
error = np.abs(model.predict(wanted, deterministic=True)[0] - wanted).mean()
assert error < 0.08, error
