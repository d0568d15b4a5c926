"""Files of Stable Baselines (TensorFlow 1), read into plain data without gym, TensorFlow or ``pickle``."""
