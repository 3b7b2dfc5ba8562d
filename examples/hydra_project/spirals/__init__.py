"""A small Lightning project that knows nothing of regsweep."""
