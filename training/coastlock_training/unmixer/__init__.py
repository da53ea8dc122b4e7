"""Training of the network that parts the echoes of several modes, for registration."""
