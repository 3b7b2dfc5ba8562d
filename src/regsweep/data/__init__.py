"""Reads, splits and encodes data. This file imports nothing, because exported models carry the encoders alone."""
