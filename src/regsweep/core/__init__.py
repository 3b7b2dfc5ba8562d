"""Foundations that know nothing of sweeps: errors, seeds, files, imports and provenance."""
