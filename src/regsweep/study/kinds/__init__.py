"""The kinds of model, as the driver sees them."""
