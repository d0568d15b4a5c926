"""Import TensorFlow and Keras with the settings that they read only once, at start-up.

A variable that the user has set wins over each of these.
"""

import os

# TensorFlow logs a dozen lines at start-up, some at error level on a machine that merely has no GPU.
# Real failures are raised as exceptions whatever the level.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("KERAS_BACKEND", "tensorflow")

import keras
import tensorflow as tf

if keras.backend.backend() != "tensorflow":
    raise ImportError(
        f"Keras is set to run on {keras.backend.backend()}, but baselines_tf2 needs it on TensorFlow. "
        "Set the environment variable KERAS_BACKEND=tensorflow before Keras is imported."
    )

__all__ = ["keras", "tf"]
