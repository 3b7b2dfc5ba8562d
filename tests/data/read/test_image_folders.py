import numpy as np
import pytest
from PIL import Image

from regsweep.core.errors import InputError
from regsweep.data.load import load_data


@pytest.fixture
def load_folders(configure, tmp_path):
    def load_folders(counts):
        rng = np.random.default_rng(0)
        for folder, count in counts.items():
            (tmp_path / folder).mkdir(parents=True)
            for number in range(count):
                pixels = rng.integers(0, 255, (3, 3), np.uint8)
                Image.fromarray(pixels).save(tmp_path / folder / f"{number}.png")
        return load_data(configure("images", path=tmp_path)).description

    return load_folders


def with_classes(counts):
    return {f"{split}/{label}": n for split, n in counts.items() for label in ("cat", "dog")}


@pytest.mark.parametrize(
    ("counts", "sizes"),
    [
        ({"train": 10, "val": 3, "test": 4}, (20, 6, 8)),
        ({"TRAIN": 10, "Validation": 3}, (16, 6, 4)),
        ({"training": 10, "testing": 4}, (16, 4, 8)),
        ({"Training Set": 10, "valid_set": 3, "Test-Data": 4}, (20, 6, 8)),
        ({"unzipped/train2017": 10, "unzipped/dev": 3}, (16, 6, 4)),
        ({"seg_train/seg_train": 10, "seg_test/seg_test": 4, "seg_pred": 1}, (16, 4, 8)),
        ({"train-set": 10, "Hold-Out": 4}, (16, 4, 8)),
        ({"train": 10}, (13, 3, 4)),
    ],
)
def test_folders_named_for_splits_are_splits(load_folders, counts, sizes):
    description = load_folders(with_classes(counts))
    assert description.classes == ("cat", "dog")
    assert (description.n_train, description.n_val, description.n_test) == sizes


def test_a_test_folder_without_labels_is_left_out(load_folders):
    description = load_folders(with_classes({"train": 10}) | {"test": 5})
    assert (description.n_test, description.notes[-1]) == (4, "left out the folders test")


def test_a_train_among_vehicles_is_a_class(load_folders):
    assert load_folders({"bus": 5, "car": 5, "train": 5}).classes == ("bus", "car", "train")


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ({"train": 5, "val": 5}, "with no classes in them"),
        (with_classes({"train": 5, "val": 2, "dev": 2}), "not just one of each kind"),
        (with_classes({"val": 2, "test": 2}), "not just one of each kind"),
    ],
)
def test_splits_that_are_unclear_are_refused(load_folders, counts, message):
    with pytest.raises(InputError, match=message):
        load_folders(counts)
