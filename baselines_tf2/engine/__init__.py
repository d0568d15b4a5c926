"""TensorFlow machinery that knows nothing of reinforcement learning."""
