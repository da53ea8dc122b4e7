"""The ground: a plane to work on, land masks and coastlines."""
