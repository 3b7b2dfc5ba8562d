"""Trains cohorts: networks whose weights are stacked on a leading axis."""
