"""The built-in networks, in Keras 3 layers, and the interface through which updates see any network."""
