"""Measures the inside of one finished built-in network."""

import numpy as np
import torch

from ...data.dataset import Dataset
from ...nn.architectures.built_in import StackedNetwork
from ...nn.trained import TrainedNetwork
from ..jobs import Snapshot

_N_ROWS = 512


def probe(snapshot: Snapshot, dataset: Dataset) -> dict[str, float]:
    """Returns the measurements that docs/compare.md defines. No test row is used."""
    member, shape = snapshot.member, dataset.input_shape
    assert snapshot.state is not None
    network = TrainedNetwork(member, snapshot.state, shape, dataset.task, dataset.n_outputs).network
    assert isinstance(network, StackedNetwork)
    layers = [parameter.value[0].numpy() for parameter in network.parameters if parameter.is_weight]
    weights = np.concatenate([layer.ravel() for layer in layers], dtype=np.float64)
    measured = {
        "zero_weights": np.mean(weights == 0),
        "weight_rms": np.sqrt(np.square(weights).mean()),
    }
    model = member.setting.model
    if model.activation == "relu" and len(layers) > 1:
        rows = dataset.folds[
            member.fold % dataset.n_folds
        ].val  # a refit has none, and takes the first fold's
        x = torch.tensor(dataset.x[member.fold, rows[:: max(1, len(rows) // _N_ROWS)][:_N_ROWS]])
        measured["zero_activations"] = np.mean(
            [np.mean(h.numpy() == 0) for h in network.activations(x[None])]
        )
    if model.name == "mlp" and len(shape) == 3:
        measured["feature_smoothness"] = smoothness(layers[0].reshape(-1, *shape))
    return {name: float(value) for name, value in measured.items()}


def smoothness(features: np.ndarray) -> float:
    """Returns the correlation between the weights of neighbouring pixels: 0 for noise, and near 1 for broad strokes.

    Args:
        features: (units, channels, height, width). Each unit counts by its squared norm.
    """
    centred = features - features.mean(axis=(2, 3), keepdims=True, dtype=np.float64)
    first = np.concatenate([centred[:, :, :-1].ravel(), centred[:, :, :, :-1].ravel()])
    second = np.concatenate([centred[:, :, 1:].ravel(), centred[:, :, :, 1:].ravel()])
    scale = np.sqrt(np.square(first).sum() * np.square(second).sum())
    return float((first * second).sum() / scale) if scale else 0.0
