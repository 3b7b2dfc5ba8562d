"""The `data` section: where the rows are, how to read them and how to split them."""

from typing import Literal

from .section import Count, CountOrZero, Fraction, Section

# These say where files lie, not what is in them, so they are no part of a study's identity.
PATH_KEYS = ("dir", "path", "val_path", "test_path")
# The command line takes these as typed, so they need no second layer of quotes.
TEXT_KEYS = (*PATH_KEYS, "target")
LIST_KEYS = ("drop",)


class DataConfig(Section):
    name: Literal["digits", "mnist", "fashion_mnist", "table", "arrays", "images"]
    dir: str
    path: str | None
    val_path: str | None
    test_path: str | None
    target: int | str | None
    task: Literal["auto", "classification", "regression"]
    header: Literal["auto"] | bool
    drop: list[int | str]
    train_size: Count | None
    folds: Literal["auto"] | Count
    val_fraction: Fraction
    test_fraction: Fraction
    split_seed: CountOrZero
    class_weights: bool
