"""An extractor trained with ACKTR, copied into a PPO2 model by assignments, and frozen into a constant graph."""

import gym
import numpy as np
import tensorflow as tf
from stable_baselines import ACKTR, PPO2
from stable_baselines.common.tf_layers import conv, conv_to_fc, linear
from stable_baselines.common.vec_env import DummyVecEnv


def picture(column):
    image = np.zeros((4, 4, 1), np.uint8)
    image[:, column] = 255
    return image


class StripeEnv(gym.Env):
    observation_space = gym.spaces.Box(0, 255, (4, 4, 1), np.uint8)
    action_space = gym.spaces.Discrete(2)

    def reset(self):
        self.column = np.random.randint(4)
        return picture(self.column)

    def step(self, action):
        return picture(0), float(action == self.column // 2), True, {}


def stripes(images, **kwargs):
    edges = tf.nn.relu(conv(images, "edges", n_filters=4, filter_size=2, stride=1, init_scale=np.sqrt(2)))
    return tf.tanh(linear(conv_to_fc(edges), "features", 16))


options = {"policy_kwargs": {"cnn_extractor": stripes}, "seed": 0}
teacher = ACKTR("CnnPolicy", DummyVecEnv([StripeEnv] * 4), n_steps=8, **options).learn(3200)
pupil = PPO2("CnnPolicy", StripeEnv(), **options)

with teacher.graph.as_default():
    learned = teacher.sess.run({variable.name: variable for variable in tf.trainable_variables("model")})
with pupil.graph.as_default():
    pupil.sess.run([tf.assign(variable, learned[variable.name]) for variable in tf.trainable_variables("model")])

pictures = np.array([picture(column) for column in range(4)])
assert list(pupil.predict(pictures, deterministic=True)[0]) == [0, 0, 1, 1]

policy = pupil.act_model
frozen = tf.graph_util.convert_variables_to_constants(
    pupil.sess, pupil.graph.as_graph_def(), [policy.policy_proba.op.name]
)
with tf.Graph().as_default(), tf.Session() as sess:
    tf.import_graph_def(frozen, name="")
    chances = sess.run(policy.policy_proba.name, {"input/Ob:0": pictures})
assert np.allclose(chances, teacher.action_probability(pictures), atol=1e-5)
