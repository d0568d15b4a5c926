"""SAC with an actor of its own beside the built-in critics, read back through the policy's tensors."""

import gym
import numpy as np
import tensorflow as tf
from stable_baselines import SAC
from stable_baselines.sac.policies import (
    FeedForwardPolicy,
    apply_squashing_func,
    gaussian_entropy,
    gaussian_likelihood,
    mlp,
)


class MirrorEnv(gym.Env):
    observation_space = gym.spaces.Box(-1, 1, (1,))
    action_space = gym.spaces.Box(-2, 2, (1,))

    def reset(self):
        self.position = np.random.uniform(-1, 1, 1)
        return self.position

    def step(self, action):
        return self.position, -float(np.sum((action + self.position) ** 2)), True, {}


class SkipActor(FeedForwardPolicy):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, layers=[32], feature_extraction="mlp", **kwargs)

    def make_actor(self, obs=None, reuse=False, scope="pi"):
        with tf.variable_scope(scope, reuse=reuse):
            latent = tf.concat([obs, mlp(obs, self.layers, self.activ_fn)], axis=1)
            self.act_mu, spread = tf.split(tf.layers.dense(latent, 2, name="gaussian"), 2, axis=1)
        log_std = 2 * tf.tanh(spread) - 2
        self.std, self.entropy = tf.exp(log_std), gaussian_entropy(log_std)
        drawn = self.act_mu + self.std * tf.random_normal(tf.shape(self.act_mu))
        log_prob = gaussian_likelihood(drawn, self.act_mu, log_std)
        self.deterministic_policy, self.policy, log_prob = apply_squashing_func(self.act_mu, drawn, log_prob)
        return self.deterministic_policy, self.policy, log_prob


SAC(SkipActor, MirrorEnv(), learning_rate=5e-3, ent_coef=0.05, seed=0).learn(1000).save("mirror")

model = SAC.load("mirror")
positions = np.linspace(-0.8, 0.8, 9)[:, None]
actions = model.predict(positions)[0]
policy = model.policy_tf
assert "model/values_fn/qf2/fc0/kernel:0" in model.get_parameters()
assert np.allclose(2 * model.sess.run(policy.deterministic_policy, {policy.obs_ph: positions}), actions, atol=1e-5)
assert np.abs(actions + positions).mean() < 0.2, actions
