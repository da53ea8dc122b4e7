"""Simulated clutter, with its truth."""
