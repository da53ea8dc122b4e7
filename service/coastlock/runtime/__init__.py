"""What a running service or worker holds: the engine, its health and its observers."""
