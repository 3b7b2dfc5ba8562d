"""Decides who may share a cohort, and how large one should be."""

from collections.abc import Hashable

from ..config.member import Member
from ..data.dataset import Dataset
from ..data.loaders import UserLoaders
from ..nn.architectures.plan import plan_layers

# A CPU cohort is as large as keeps about this many weights and activations: larger ones spill out of the cache.
_CPU_VALUES, _CPU_MOST = 1 << 19, 32
_GPU_VALUES, _GPU_MOST = 1 << 27, 512


def classify(member: Member, dataset: Dataset | UserLoaders) -> tuple[Hashable, int]:
    """Returns what members must have in common to share a cohort, and how many values one of them holds."""
    model, dropout, train = member.setting.model, member.setting.reg.dropout, member.setting.train
    if model.name == "own" or isinstance(dataset, UserLoaders):
        return member.key, _GPU_VALUES
    layers = plan_layers(member.setting, dataset.input_shape, dataset.n_outputs)
    n_values = sum(
        layer.n_rows * (layer.fan_in + train.batch_size * max(1, layer.n_positions))
        for layer in layers
    )
    kind = (
        (layers, model.activation, model.maxout_pieces),
        (dropout.noise, dropout.mask, dropout.mc_samples),
        (
            train.optimizer,
            train.epochs,
            train.batch_size,
            train.label_smoothing,
            member.fold < dataset.n_folds,
        ),
    )
    return kind, n_values


def best_size(n_values: int, device: str) -> int:
    budget, most = (_CPU_VALUES, _CPU_MOST) if device == "cpu" else (_GPU_VALUES, _GPU_MOST)
    return max(1, min(most, budget // n_values))
