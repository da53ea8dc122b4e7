"""The Dwell type, its checks, and one reader for each container."""
