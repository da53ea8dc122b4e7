"""Radar coordinates to the ground and back, by way of the ionosphere."""
