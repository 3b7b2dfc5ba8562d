"""Mirrors studies to MLflow. The only user of its tracking API."""
