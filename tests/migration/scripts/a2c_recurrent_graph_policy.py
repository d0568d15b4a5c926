"""A2C with a recurrent policy of its own, built from batch_to_seq and lnlstm, that must remember a cue."""

import gym
import numpy as np
import tensorflow as tf
from stable_baselines import A2C
from stable_baselines.common.policies import RecurrentActorCriticPolicy, register_policy
from stable_baselines.common.tf_layers import linear, lnlstm
from stable_baselines.common.tf_util import batch_to_seq, seq_to_batch
from stable_baselines.common.vec_env import DummyVecEnv

N_ENVS = 8


class CueEnv(gym.Env):
    """Shows 0 or 1, then 2, and pays for repeating the first."""

    observation_space = gym.spaces.Discrete(3)
    action_space = gym.spaces.Discrete(2)

    def reset(self):
        self.cue, self.asked = np.random.randint(2), False
        return self.cue

    def step(self, action):
        done, self.asked = self.asked, True
        return 2, float(done and action == self.cue), done, {}


class CuePolicy(RecurrentActorCriticPolicy):
    def __init__(self, sess, ob_space, ac_space, n_env, n_steps, n_batch, reuse=False):
        super().__init__(sess, ob_space, ac_space, n_env, n_steps, n_batch, state_shape=(16,), reuse=reuse)
        with tf.variable_scope("model", reuse=reuse):
            width = self.processed_obs.get_shape()[-1].value
            embedded = tf.layers.dense(self.processed_obs, 2 * width, name="embed")
            inputs = batch_to_seq(embedded, self.n_env, n_steps)
            masks = batch_to_seq(self.dones_ph, self.n_env, n_steps)
            outputs, self.snew = lnlstm(inputs, masks, self.states_ph, "core", n_hidden=8)
            latent = seq_to_batch(outputs)
            self._value_fn = linear(latent, "vf", 1)
            heads = self.pdtype.proba_distribution_from_latent(latent, latent, init_scale=0.01)
            self._proba_distribution, self._policy, self.q_value = heads
        self._setup_init()

    def feed(self, obs, state, mask):
        return {self.obs_ph: obs, self.states_ph: state, self.dones_ph: mask}

    def step(self, obs, state=None, mask=None, deterministic=False):
        action = self.deterministic_action if deterministic else self.action
        return self.sess.run([action, self.value_flat, self.snew, self.neglogp], self.feed(obs, state, mask))

    def proba_step(self, obs, state=None, mask=None):
        return self.sess.run(self.policy_proba, self.feed(obs, state, mask))

    def value(self, obs, state=None, mask=None):
        return self.sess.run(self.value_flat, self.feed(obs, state, mask))


register_policy("CuePolicy", CuePolicy)
A2C("CuePolicy", DummyVecEnv([CueEnv] * N_ENVS), n_steps=4, learning_rate=5e-3, seed=0).learn(8000).save("cue")

model = A2C.load("cue")
cues = np.arange(N_ENVS) % 2
_, state = model.predict(cues, deterministic=True)
answers, _ = model.predict(np.full(N_ENVS, 2), state, deterministic=True)
assert model.get_parameters()["model/core/gc:0"].shape == (8,)
assert list(answers) == list(cues), answers
