"""The `data` section: where the rows are, how to read them and how to split them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from .keys import flatten
from .section import Count, CountOrZero, Fraction, Positive, Section

# These say where files lie, not what is in them, so they are no part of a study's identity.
PATH_KEYS = ("dir", "mirror", "path", "val_path", "test_path")
# The command line takes these as typed, so they need no second layer of quotes.
TEXT_KEYS = (
    *PATH_KEYS,
    "source",
    "target",
    "group",
    "time",
    "separator",
    "decimal",
    "encoding",
    "sheet",
    "date_format",
)
LIST_KEYS = ("drop", "keep", "missing", "not_missing")

Kind = Literal["number", "category", "boolean", "date"]


def kind_of(path: str | Path) -> str:
    """Returns the kind of data that a user's file or folder holds."""
    path = Path(path).expanduser()
    if path.is_dir():
        return "images"
    return "arrays" if path.suffix.lower() == ".npz" else "table"


def _rejoin_names(value: Any) -> Any:
    # `data.types.emp.var.rate=number` arrives as nested mappings, but names one column.
    return flatten(value) if isinstance(value, Mapping) else value


def _refuse_boolean(value: Any) -> Any:
    # Left alone, a YAML file's `drop: [No]` would drop column 0.
    if isinstance(value, bool):
        raise ValueError("YAML takes yes, no, on and off for true or false; put the name in quotes")
    return value


NameOrPosition = Annotated[int | str, BeforeValidator(_refuse_boolean)]


class DataConfig(Section):
    name: str
    source: str | None
    args: dict[str, Any]
    dir: str
    mirror: str | None
    path: str | None
    val_path: str | None
    test_path: str | None
    max_gb: Positive

    target: NameOrPosition | None
    task: Literal["auto", "classification", "regression"]
    drop: list[NameOrPosition]
    keep: list[NameOrPosition]
    types: Annotated[dict[str, Kind], BeforeValidator(_rejoin_names)]

    header: Literal["auto"] | bool
    separator: str
    decimal: Literal["auto", ".", ","]
    encoding: str
    skip_rows: Literal["auto"] | CountOrZero
    sheet: NameOrPosition | None
    date_format: str
    missing: list[str]
    not_missing: list[str]
    case_sensitive: bool

    bins: Literal["auto"] | CountOrZero
    as_stored: Literal["auto"] | bool
    image_size: Literal["auto"] | Count | tuple[Count, Count]
    image_channels: Literal["auto", 1, 3]

    train_size: Count | None
    rotate: bool
    folds: Literal["auto"] | Count
    val_fraction: Literal["auto"] | Fraction
    test_fraction: Fraction
    split_seed: CountOrZero
    stratify: bool
    group: NameOrPosition | None
    time: NameOrPosition | None
    copies_together: Literal["auto"] | bool
    class_weights: bool

    @property
    def n_skipped_rows(self) -> int:
        """The lines above the table that the user has counted."""
        return 0 if self.skip_rows == "auto" else self.skip_rows

    @property
    def named_group(self) -> int | str | None:
        """The column of `group`, if the user has named one."""
        return None if self.group == "auto" else self.group

    @property
    def named_time(self) -> int | str | None:
        return None if self.time == "auto" else self.time
