"""The networks that regsweep can train. A user's module is one of them."""
