"""`regsweep predict`: streams a file's rows through an exported model into a CSV file."""

import json
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from ..config import DataConfig
from ..config.compose import load_config
from ..config.interpolation import escape
from ..core.errors import InputError
from ..core.files import replacing
from ..data.description import DataDescription
from ..data.read.to_predict import read_rows
from ..data.table.cells import PLAIN_NUMBER
from ..export.layout import DATA, PREDICTION, RECORD
from ..export.model import Model, find_model
from ..export.package import INHERITED_KEYS
from ..results.folder import as_cell
from .overwriting import check_output

# How to split the file into cells, and then what the model is told of the cells.
_FILE_KEYS = [f"data.{key}" for key in (*INHERITED_KEYS, "encoding", "skip_rows")]
_CELL_KEYS = ["data.date_format", "data.decimal", "data.keep"]
_SETTABLE = _FILE_KEYS + _CELL_KEYS
_NO_FORMULA = re.compile(rf"[+-]|{PLAIN_NUMBER}")


def predict_file(out: Path, file: Path, output: Path, data_values: dict[str, Any]) -> int:
    """Writes a row of predictions for each row of the file, in order, and returns how many.

    It prints a warning for each column in which the model could not use some cells.

    Args:
        out: A results folder, or its model folder.
        data_values: How to read the file, by dotted key, where that differs from the training file.
    """
    path = find_model(out)
    file = file.expanduser()
    output = output.expanduser()
    config, description = _recall_reading(path, data_values)
    check_output(output, file, path, description)
    chunks = read_rows(file, config, description)
    first = next(chunks, pd.DataFrame())  # a bad file is refused before PyTorch is imported
    model = Model(path)
    told = [key.removeprefix("data.") for key in _CELL_KEYS if key in data_values]
    reading = {key: getattr(config, key) for key in told}
    tables = _predict(model, chain([first], chunks), reading, with_paths=file.is_dir())
    output.resolve().parent.mkdir(parents=True, exist_ok=True)
    n_rows = 0
    # Passes are small, so threads would spend their time waiting for each other.
    with (
        threadpool_limits(1),
        warnings.catch_warnings(record=True) as caught,
        replacing(output.resolve()) as draft,
        draft.open("w", encoding="utf-8", newline="") as stream,
    ):
        warnings.simplefilter("always", UserWarning)
        for table in tables:
            table.to_csv(stream, header=not n_rows, index=False, lineterminator="\n")
            n_rows += len(table)
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        print(f"Warning: {message}")
    return n_rows


def _predict(
    model: Model, chunks: Iterable[Any], reading: dict[str, Any], with_paths: bool
) -> Iterator[pd.DataFrame]:
    """Yields the rows to write."""
    if not with_paths:
        yield from map(_spell_labels, model.predict_chunks(chunks, **reading))
        return
    for rows in chunks:
        table = _spell_labels(model.predict(rows, **reading))
        table.insert(0, "path", [as_cell(image) for image in rows["path"]])
        yield table


def _recall_reading(model: Path, data_values: dict[str, Any]) -> tuple[DataConfig, DataDescription]:
    others = [key for key in data_values if key not in _SETTABLE]
    if others:
        raise InputError(
            f"{others[0]}: all but the file's form is fixed in training; "
            f"set only {', '.join(_SETTABLE)}"
        )
    try:
        record = json.loads((model / DATA / RECORD).read_bytes())
    except ValueError as error:
        raise InputError(f"{model / DATA / RECORD} is damaged ({error}); restore it") from None
    # The model keeps only the fields that a reader needs.
    description = DataDescription.model_construct(**record["description"])
    return load_config(escape(record["reading"]) | data_values).data, description


def _spell_labels(table: pd.DataFrame) -> pd.DataFrame:
    labels = table[PREDICTION]
    if labels.dtype != "str":
        return table
    cells = {
        label: label if _NO_FORMULA.fullmatch(label) else as_cell(label)
        for label in labels.unique()
    }
    return table.assign(**{PREDICTION: labels.map(cells)})
