"""Runs the hooks of the regularisers that some member of a cohort has on."""

from collections.abc import Sequence

import numpy as np
import torch

from ...config.catalogue import is_off
from ...config.keys import lookup
from ...core.seeds import open_stream
from ...nn.network import Blueprint, Network
from ...regularisers.hooks import Batch, BatchChange, HookSetup, WeightAverage
from ...regularisers.registry import HOOKS


class CohortHooks:
    def __init__(self, blueprint: Blueprint, network: Network, task: str, n_steps: int) -> None:
        self._members = blueprint.cohort.members
        self._network = network
        self._like = blueprint.like
        self._batch_changes: dict[str, BatchChange] = {}
        self._averages: list[WeightAverage] = []
        self._average_at: dict[int, WeightAverage] = {}
        trees = blueprint.cohort.each(lambda setting: setting.model_dump())
        for key, hook in HOOKS.items():
            strengths = [lookup(tree, key) for tree in trees]
            users = [position for position, value in enumerate(strengths) if not is_off(key, value)]
            if not users:
                continue
            setup = HookSetup(
                strengths, blueprint.layouts, task, blueprint.n_outputs, n_steps, blueprint.like
            )
            if issubclass(hook, BatchChange):
                self._batch_changes[key] = hook(setup)
            else:
                self._averages.append(hook(setup, network.tensors()))
                self._average_at |= dict.fromkeys(users, self._averages[-1])

    def draw(self, epoch: int, n_steps: int) -> list[torch.Tensor]:
        """Returns each batch change's draws for an epoch, (steps, members, ...)."""
        all_draws = []
        for key, change in self._batch_changes.items():
            draws = []
            for position, member in enumerate(self._members):
                stream = open_stream(key, member.seed, member.fold, epoch)
                draws.append(change.draw(position, stream, n_steps))
            all_draws.append(torch.from_numpy(np.stack(draws, axis=1)).to(self._like.device))
        return all_draws

    def change_batch(self, batch: Batch, draws: Sequence[torch.Tensor]) -> Batch:
        for change, step_draws in zip(self._batch_changes.values(), draws, strict=True):
            batch = change.apply(batch, step_draws)
        return batch

    def update_averages_(self) -> None:
        for average in self._averages:
            average.update_(self._network.tensors())

    def averaged_weights(self) -> dict[int, dict[str, torch.Tensor]]:
        """Returns the average of each member that has one, by position. These are no copies."""
        weights = {}
        for position, average in self._average_at.items():
            weights[position] = {name: tensor[position] for name, tensor in average.tensors.items()}
        return weights
