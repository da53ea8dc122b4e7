"""From a clutter map to corrected coordinates."""
