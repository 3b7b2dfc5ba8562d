"""Measures the inside of one finished built-in network."""

import numpy as np
import torch

from ...data.dataset import Dataset
from ...nn.architectures.built_in import BuiltInNetwork
from ...nn.trained import TrainedNetwork
from ..jobs import Snapshot

_N_ROWS = 512


def probe(snapshot: Snapshot, dataset: Dataset) -> dict[str, float]:
    """Returns the measurements that docs/compare.md defines. No test row is used."""
    member = snapshot.member
    layout = dataset.layout(member.fold)
    assert snapshot.state is not None
    trained = TrainedNetwork(member, snapshot.state, layout, dataset.task, dataset.n_outputs)
    network = trained.network
    assert isinstance(network, BuiltInNetwork)
    layers = [parameter.value[0].numpy() for parameter in network.parameters if parameter.is_weight]
    weights = np.concatenate([layer.ravel() for layer in layers], dtype=np.float64)
    measured = {
        "zero_weights": float(np.mean(weights == 0)),
        "weight_rms": float(np.sqrt(np.square(weights).mean())),
    }
    model = member.setting.model
    if model.activation == "relu" and len(layers) > 1:
        measured["zero_activations"] = _share_of_zeros(network, dataset, member.fold)
    if not model.channels and len(layout.shape) == 3:
        measured["feature_smoothness"] = smoothness(layers[0].reshape(-1, *layout.shape))
    return measured


def _share_of_zeros(network: BuiltInNetwork, dataset: Dataset, fold: int) -> float:
    rows = dataset.folds[fold % dataset.n_folds].val  # a refit has none, and takes the first fold's
    sample = rows[:: max(1, len(rows) // _N_ROWS)][:_N_ROWS]
    x = torch.tensor(dataset.x[fold, sample]).unsqueeze(0)
    return float(np.mean([np.mean(output.numpy() == 0) for output in network.activations(x)]))


def smoothness(features: np.ndarray) -> float:
    """Returns the correlation of neighbouring pixels' weights: 0 for noise, near 1 for strokes.

    Args:
        features: (units, channels, height, width). Each unit counts by its squared norm.
    """
    centred = features - features.mean(axis=(2, 3), keepdims=True, dtype=np.float64)
    first = np.concatenate([centred[:, :, :-1].ravel(), centred[:, :, :, :-1].ravel()])
    second = np.concatenate([centred[:, :, 1:].ravel(), centred[:, :, :, 1:].ravel()])
    scale = np.sqrt(np.square(first).sum() * np.square(second).sum())
    return float((first * second).sum() / scale) if scale else 0.0
