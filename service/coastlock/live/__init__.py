"""The pipeline as a long-running process uses it: live models, health, and observers."""
