"""Predicts with a network."""

from collections.abc import Sequence

import numpy as np
import safetensors.torch
import torch

from ..config.cohort import Cohort
from ..config.member import Member
from ..core.layout import InputLayout
from .architectures import ARCHITECTURES
from .keys import sample_thinned
from .network import Blueprint, Network
from .products import softmax

# Rows per forward pass: as many as hold this many input values, within these bounds.
_CHUNK_VALUES = 1 << 18
_CHUNK_ROWS = (16, 512)


def chunk_rows(n_rows: int, input_shape: Sequence[int]) -> list[slice]:
    size = int(np.clip(_CHUNK_VALUES // np.prod(input_shape), *_CHUNK_ROWS))
    return [slice(start, start + size) for start in range(0, n_rows, size)]


def predict(
    network: Network, x: torch.Tensor, task: str, thinned: Sequence[torch.Tensor | None]
) -> np.ndarray:
    """Returns float64 probabilities, (members, rows, classes), or standardised targets."""
    total: np.ndarray | float = 0.0
    for keys in thinned:
        output = network.evaluate(x, keys).double()
        predicted = softmax(output) if task == "classification" else output[:, :, 0]
        total = total + predicted.cpu().numpy()
    return np.asarray(total) / len(thinned)


class TrainedNetwork:
    """One finished member. The sweep's test scores and the exported model both come from here."""

    def __init__(
        self,
        member: Member,
        weights: bytes,
        layout: InputLayout,
        task: str,
        n_outputs: int,
        device: str = "cpu",
    ) -> None:
        self._task = task
        self._device = device
        blueprint = Blueprint(Cohort([member]), [layout], n_outputs, torch.empty(0, device=device))
        self.network = ARCHITECTURES[member.setting.model.name](blueprint)
        self.network.load_(0, safetensors.torch.load(weights))
        n_samples = member.setting.reg.dropout.mc_samples
        self._thinned = sample_thinned(self.network, [member.seed], n_samples)

    def predict(self, x: np.ndarray) -> np.ndarray:
        """Returns probabilities, (rows, classes), or standardised targets, for encoded rows."""
        predictions = []
        for rows in chunk_rows(len(x), x.shape[1:]):
            chunk = torch.tensor(x[rows], device=self._device).unsqueeze(0)
            predictions.append(predict(self.network, chunk, self._task, self._thinned)[0])
        return np.concatenate(predictions)
