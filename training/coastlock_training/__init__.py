"""Offline training of the models that Coastlock serves."""
