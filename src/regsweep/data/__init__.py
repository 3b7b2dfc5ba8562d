"""Reads, splits and encodes a user's data. `load.load_data` is the way in."""
