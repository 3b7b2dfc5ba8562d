"""A dataset held on the device, from which minibatches are taken by index."""

import math
import warnings
from collections.abc import Sequence

import numpy as np
import torch

from ...config.member import Member
from ...core.seeds import open_stream
from ...data.dataset import Dataset


class DeviceDataset:
    """Every fold's rows in one tensor. Row r as fold f encodes it has the index f·rows + r."""

    def __init__(self, dataset: Dataset, device: str, dtype: torch.dtype = torch.float32) -> None:
        self.dataset = dataset
        # PyTorch warns that the rows are read-only. They are shared between workers.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            self.x = torch.from_numpy(dataset.x).flatten(0, 1).to(device, dtype)
        if dataset.task == "classification":
            self.y = torch.from_numpy(np.tile(dataset.y, len(dataset.folds))).to(device)
        else:
            targets = [(dataset.y - fold.target_mean) / fold.target_scale for fold in dataset.folds]
            self.y = torch.from_numpy(np.concatenate(targets)).to(self.x)

    def locate(self, members: Sequence[Member], rows: Sequence[np.ndarray]) -> torch.Tensor:
        """Returns the indices of each member's rows, with the member axis next to last."""
        indices = []
        for member, member_rows in zip(members, rows, strict=True):
            indices.append(member_rows + member.fold * len(self.dataset.y))
        return torch.from_numpy(np.stack(indices, axis=-2)).to(self.x.device)

    def gather(self, indices: torch.Tensor) -> torch.Tensor:
        """Returns (members, batch, *input_shape) for indices, (members, batch)."""
        return self.x.index_select(0, indices.reshape(-1)).view(*indices.shape, *self.x.shape[1:])

    def epoch_shape(self, member: Member) -> tuple[int, int]:
        """Returns the steps in an epoch, and the rows in a step."""
        n_train = self.dataset.n_train(member.fold)
        batch_size = min(member.setting.train.batch_size, n_train)
        return math.ceil(n_train / batch_size), batch_size

    def shuffle(self, member: Member, epoch: int) -> np.ndarray:
        """Returns an epoch's rows, (steps, batch). The last batch is filled up from the first."""
        train = self.dataset.folds[member.fold].train
        if member.setting.train.bootstrap:  # one sample for the whole run, as bagging asks
            train = open_stream("bootstrap", member.seed, member.fold).choice(train, len(train))
        order = open_stream("order", member.seed, member.fold, epoch).permutation(train)
        return np.resize(order, self.epoch_shape(member))
