import numpy as np
import pytest

from regsweep.config.member import Member
from regsweep.trainers.stacked.device_dataset import DeviceDataset
from regsweep.trainers.stacked.probes import smoothness
from support import random_dataset, setting_with


def test_smoothness_tells_strokes_from_noise():
    board = np.indices((8, 8)).sum(axis=0) % 2
    stroke = np.exp(-np.square(np.arange(28) - 14) / 20) * np.ones((28, 1))
    noise = np.random.default_rng(0).standard_normal((50, 1, 28, 28))
    assert smoothness(board[None, None]) == pytest.approx(-1)
    assert smoothness(stroke[None, None]) > 0.97
    assert smoothness(noise + 5) == pytest.approx(0, abs=0.01)
    assert smoothness(np.zeros((2, 1, 1, 1))) == 0


def test_a_bootstrap_keeps_one_sample_of_the_training_rows_for_each_seed():
    dataset = random_dataset(n_rows=4000)
    setting, rows = (
        setting_with({"train.bootstrap": True, "train.batch_size": 100}),
        DeviceDataset(dataset, "cpu"),
    )
    first, later, other = (
        np.sort(rows.shuffle(Member(run="", setting=setting, seed=seed, fold=0), epoch), axis=None)
        for seed, epoch in ((0, 0), (0, 1), (1, 0))
    )
    assert np.array_equal(first, later)
    assert not np.array_equal(first, other)
    assert np.isin(first, dataset.folds[0].train).all()
    assert len(set(first)) / len(first) == pytest.approx(1 - 1 / np.e, abs=0.02)
