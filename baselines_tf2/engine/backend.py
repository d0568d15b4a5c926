"""Import TensorFlow and Keras."""

import keras
import tensorflow as tf

__all__ = ["keras", "tf"]
