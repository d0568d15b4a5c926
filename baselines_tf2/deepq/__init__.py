"""Deep Q-Networks."""
