"""What each command does, from a typed config to its closing lines."""
