"""DQN with a Q-network of tf.contrib layers that rules out illegal moves, and a step that samples in NumPy."""

import gym
import numpy as np
import tensorflow as tf
import tensorflow.contrib.layers as contrib
from stable_baselines import DQN
from stable_baselines.deepq.policies import DQNPolicy

PRIZES = np.array([0.0, 1.0, 2.0])


class DoorsEnv(gym.Env):
    """The observation says which doors are open. The last open one pays most."""

    observation_space = gym.spaces.MultiBinary(3)
    action_space = gym.spaces.Discrete(3)

    def reset(self):
        self.doors = np.append(1, np.random.randint(2, size=2))
        return self.doors

    def step(self, action):
        return self.doors, PRIZES[action] * self.doors[action], True, {}


class OpenDoorsPolicy(DQNPolicy):
    def __init__(self, sess, ob_space, ac_space, n_env, n_steps, n_batch, reuse=False, obs_phs=None, **kwargs):
        super().__init__(sess, ob_space, ac_space, n_env, n_steps, n_batch, reuse=reuse, obs_phs=obs_phs)
        with tf.variable_scope("model", reuse=reuse):
            hidden = contrib.layer_norm(contrib.fully_connected(self.processed_obs, 16))
            scores = contrib.fully_connected(hidden, self.n_actions, activation_fn=None)
            self.q_values = tf.where(self.processed_obs > 0, scores, -10 * tf.ones_like(scores))
        self._setup_init()

    def step(self, obs, state=None, mask=None, deterministic=True):
        q_values, chances = self.sess.run([self.q_values, self.policy_proba], {self.obs_ph: obs})
        if deterministic:
            return q_values.argmax(axis=1), q_values, None
        return np.array([np.random.choice(3, p=row) for row in chances]), q_values, None

    def proba_step(self, obs, state=None, mask=None):
        return self.sess.run(self.policy_proba, {self.obs_ph: obs})


model = DQN(OpenDoorsPolicy, DoorsEnv(), learning_starts=50, learning_rate=5e-3, exploration_fraction=0.8, seed=0)
model.learn(800).save("doors")

model = DQN.load("doors")
doors = np.array([[1, 0, 0], [1, 1, 0], [1, 0, 1], [1, 1, 1]])
q_values = model.step_model.step(doors)[1]
assert "deepq/target_q_func/model/LayerNorm/gamma:0" in model.get_parameters()
assert list(model.predict(doors)[0]) == [0, 1, 2, 2]
assert np.allclose(q_values[-1], PRIZES, atol=0.3), q_values
