"""Divides rows into training, validation and test rows, and finds what would leak."""
