"""Networks whose members are stacked on a leading axis."""
