"""Metrics, and the confidence interval of a difference between two scores."""
