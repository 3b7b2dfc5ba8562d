"""Runs a study: opens it, searches, confirms, tests and publishes it."""
