"""What regsweep finds in a user's own module, and what it takes over."""
