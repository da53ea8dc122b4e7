"""The process and its machine: files, logs, metrics, cores and memory."""
