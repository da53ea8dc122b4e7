"""Dwells whose truth is ray-traced in three dimensions."""
