"""One environment and its spaces, in either API."""
