"""`regsweep predict`: streams a file's rows through an exported model into a CSV file."""

import json
import re
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from ..config import DataConfig
from ..config.compose import load_config
from ..core.errors import InputError
from ..core.files import replacing
from ..data.description import DataDescription
from ..data.read.to_predict import read_rows
from ..data.table.cells import PLAIN_NUMBER
from ..export.layout import DATA, PREDICTION, RECORD
from ..export.model import Model, find_model
from ..export.package import INHERITED_KEYS
from ..results.folder import as_cell

_SETTABLE = [f"data.{key}" for key in (*INHERITED_KEYS, "encoding", "skip_rows")]
_NO_FORMULA = re.compile(rf"[+-]|{PLAIN_NUMBER}")


def predict_file(out: Path, file: Path, output: Path, data_values: dict[str, Any]) -> int:
    """Writes a row of predictions for each row of the file, in order, and returns how many.

    Args:
        out: A results folder, or its model folder.
        data_values: How to read the file, by dotted key, where that differs from the training file.
    """
    path = find_model(out)
    file = file.expanduser()
    output = output.expanduser()
    _check_output(output, file, path)
    config, description = _recall_reading(path, data_values)
    chunks = read_rows(file, config, description)
    first = next(chunks, pd.DataFrame())  # a bad file is refused before PyTorch is imported
    model = Model(path)
    n_rows = 0
    output.resolve().parent.mkdir(parents=True, exist_ok=True)
    # Passes are small, so threads would spend their time waiting for each other.
    with (
        threadpool_limits(1),
        replacing(output.resolve()) as draft,
        draft.open("w", encoding="utf-8", newline="") as stream,
    ):
        for rows in chain([first], chunks):
            table = _spell_labels(model.predict(rows))
            if file.is_dir():
                table.insert(0, "path", [as_cell(image) for image in rows["path"]])
            table.to_csv(stream, header=not n_rows, index=False, lineterminator="\n")
            n_rows += len(table)
    return n_rows


def _check_output(output: Path, file: Path, model: Path) -> None:
    if output.exists() and not output.is_file():
        raise InputError(
            f"-o {output}: that is not a regular file; name one, such as predictions.csv"
        )
    is_in_input = (
        output.resolve().is_relative_to(file.resolve()) and output.suffix.lower() != ".csv"
    )
    if output.exists() and file.exists() and (output.samefile(file) or is_in_input):
        raise InputError(f"-o {output}: that would overwrite the input; name another file")
    if output.resolve().is_relative_to(model):
        raise InputError(
            f"-o {output}: that would change the model's folder; name a file outside it"
        )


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
    return load_config(record["reading"] | data_values).data, description


def _spell_labels(table: pd.DataFrame) -> pd.DataFrame:
    labels = table[PREDICTION]
    if labels.dtype != "str":
        return table
    cells = {
        label: label if _NO_FORMULA.fullmatch(label) else as_cell(label)
        for label in labels.unique()
    }
    return table.assign(**{PREDICTION: labels.map(cells)})
