"""Coordinate registration for sky-wave radar, from sea and land clutter."""
