"""The search: arms, their trials, and the sampler and pruner that steer them."""
