"""The trainer of a user's own LightningModule, which keeps its steps, optimiser, scheduler and callbacks."""
