"""Trains a user's LightningModule with its own steps, optimiser, scheduler and callbacks."""
