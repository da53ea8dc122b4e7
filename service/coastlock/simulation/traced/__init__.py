"""Dwells whose truth is ray-traced in three dimensions. Importing its modules loads numba."""
