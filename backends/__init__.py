"""The model and every way to sample it. Nothing here imports `compare`."""
