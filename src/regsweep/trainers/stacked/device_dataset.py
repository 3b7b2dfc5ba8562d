"""A dataset held on the device: minibatches by index, and the gradient of the loss on them."""

import math
import warnings
from collections.abc import Sequence

import numpy as np
import torch

from ...config.member import Member
from ...core.seeds import open_stream
from ...data.dataset import Dataset
from ...nn.products import softmax


class DeviceDataset:
    """Every fold's rows in one tensor. Row r as fold f encodes it has the index f·rows + r."""

    def __init__(self, dataset: Dataset, device: str, dtype: torch.dtype = torch.float32) -> None:
        self.dataset = dataset
        with warnings.catch_warnings(
            action="ignore", category=UserWarning
        ):  # read-only, and shared between workers
            self.x = torch.from_numpy(dataset.x).flatten(0, 1).to(device, dtype)
        if dataset.task == "classification":
            self.y = torch.from_numpy(np.tile(dataset.y, len(dataset.folds))).to(device)
        else:
            targets = [(dataset.y - fold.target_mean) / fold.target_scale for fold in dataset.folds]
            self.y = torch.from_numpy(np.concatenate(targets)).to(self.x)

    def locate(self, members: Sequence[Member], rows: Sequence[np.ndarray]) -> torch.Tensor:
        """Returns the indices of each member's rows, with the member axis next to last."""
        offsets = [member.fold * len(self.dataset.y) for member in members]
        indices = np.stack(
            [own + offset for own, offset in zip(rows, offsets, strict=True)], axis=-2
        )
        return torch.from_numpy(indices).to(self.x.device)

    def gather(self, indices: torch.Tensor) -> torch.Tensor:
        """Returns (members, batch, *input_shape) for indices, (members, batch)."""
        return self.x.index_select(0, indices.reshape(-1)).view(*indices.shape, *self.x.shape[1:])

    def epoch_shape(self, member: Member) -> tuple[int, int]:
        """Returns the steps in an epoch, and the rows in a step."""
        n_train = self.dataset.n_train(member.fold)
        batch_size = min(member.setting.train.batch_size, n_train)
        return math.ceil(n_train / batch_size), batch_size

    def shuffle(self, member: Member, epoch: int) -> np.ndarray:
        """Returns an epoch's rows, (steps, batch). The last batch is filled up from the first, so none is tiny."""
        train = self.dataset.folds[member.fold].train
        if member.setting.train.bootstrap:  # one sample for the whole run, as bagging asks
            train = open_stream("bootstrap", member.seed, member.fold).choice(train, len(train))
        order = open_stream("order", member.seed, member.fold, epoch).permutation(train)
        return np.resize(order, self.epoch_shape(member))


class Loss:
    """Cross-entropy, squared error, or absolute error if that is the metric; a mean over each member's own batch."""

    def __init__(self, rows: DeviceDataset, metric: str, label_smoothing: float) -> None:
        dataset = rows.dataset
        self._is_classification, self._is_absolute = (
            dataset.task == "classification",
            metric == "mae",
        )
        self._targets = (torch.eye(dataset.n_outputs).to(rows.x) * (1 - label_smoothing)).add_(
            label_smoothing / dataset.n_outputs
        )
        self._weights = (
            None
            if dataset.class_weights is None
            else torch.tensor(dataset.class_weights).to(rows.x)
        )

    def gradient(self, output: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        """Returns ∂loss/∂output for output, (members, batch, outputs), and y, (members, batch)."""
        batch_size = y.shape[1]
        if not self._is_classification:
            error = output - y.unsqueeze(2)
            return (
                error.sign_().div_(batch_size) if self._is_absolute else error.mul_(2 / batch_size)
            )
        error = softmax(output).sub_(torch.embedding(self._targets, y))
        if self._weights is not None:
            error.mul_(self._weights[y].unsqueeze(2))
        return error.mul_(1 / batch_size)
