"""A TF1 network of the script's own, in its own graph and session, scores states inside a reward wrapper."""

import gym
import numpy as np
import tensorflow as tf
from stable_baselines import PPO2

graph = tf.Graph()
with graph.as_default():
    states = tf.placeholder(tf.float32, [None, 2])
    height = tf.contrib.layers.fully_connected(states, 1, activation_fn=None, scope="height")
    fit = tf.train.AdamOptimizer(0.05).minimize(tf.losses.mean_squared_error(states[:, :1], height))
    session = tf.Session(config=tf.ConfigProto(allow_soft_placement=True))
    session.run(tf.global_variables_initializer())
    for _ in range(200):
        session.run(fit, {states: np.random.randn(16, 2)})
    tf.train.Saver().save(session, "./height.ckpt")


class Shaped(gym.RewardWrapper):
    def reward(self, reward):
        self.latest = np.asscalar(session.run(height, {states: [self.unwrapped.state]}))
        return self.latest


env = Shaped(gym.make("MountainCar-v0").env)
PPO2("MlpPolicy", env, n_steps=32).learn(64)
assert abs(env.latest - env.state[0]) < 0.05
assert tf.train.latest_checkpoint(".").endswith("height.ckpt")
