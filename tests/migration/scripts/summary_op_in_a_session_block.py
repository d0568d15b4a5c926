"""A summary op that is fed through a placeholder, and written by the script's own FileWriter."""

import glob

import tensorflow as tf
from stable_baselines import PPO2

tf.compat.v1.logging.set_verbosity(tf.compat.v1.logging.ERROR)
tf.reset_default_graph()
model = PPO2("MlpPolicy", "CartPole-v1", n_steps=32).learn(64)
with tf.Session() as session:
    score = tf.placeholder(tf.float32)
    writer = tf.summary.FileWriter("board", session.graph)
    writer.add_summary(session.run(tf.summary.scalar("score", score), {score: 3}), model.num_timesteps)
    writer.close()

events = [event for event in tf.train.summary_iterator(glob.glob("board/*")[0]) if event.summary.value]
assert [(event.step, event.summary.value[0].simple_value) for event in events] == [(64, 3)]
