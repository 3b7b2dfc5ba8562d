"""Keeps `regsweep predict -o` from replacing a file that the user cannot do without."""

import re
from contextlib import suppress
from pathlib import Path

from ..core.errors import InputError
from ..core.usercode import split_source
from ..data.description import DataDescription
from ..export.layout import PREDICTION
from ..results import folder
from ..results.ownership import belongs_to_results
from ..results.portable import absolute_paths

# Predictions are CSV text, so no such file is an earlier output.
_NEVER_OUTPUTS = (
    *(".parquet", ".pq", ".npz", ".npy", ".gz", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    *(".db", ".py", ".yaml", ".yml", ".ckpt", ".safetensors", ".png", ".jpg", ".jpeg"),
)
_START_BYTES = 1 << 22
_MOST_NAMES = 50


def check_output(output: Path, file: Path, model: Path, description: DataDescription) -> None:
    """Refuses an output that is the input, the model, a study's file or its data."""
    if output.exists() and not output.is_file():
        raise InputError(
            f"-o {output}: that is not a regular file; name one, such as predictions.csv"
        )
    if _is_or_lies_in(output, file):
        raise InputError(f"-o {output}: that would overwrite the input; name another file")
    if output.resolve().is_relative_to(model):
        raise InputError(
            f"-o {output}: that would change the model's folder; name a file outside it"
        )
    if belongs_to_results(output):
        raise InputError(f"-o {output}: that would change a study's own files; name another file")
    if not output.exists():
        return
    for key, path in _list_study_inputs(model.parent):
        if _is_or_lies_in(output, path):
            raise InputError(
                f"-o {output}: that would overwrite the study's {key}; name another file"
            )
    if _has_training_columns(output, description):
        raise InputError(
            f"-o {output}: that would overwrite a table like the training data; name another file"
        )
    if output.suffix.lower() in _NEVER_OUTPUTS and not _holds_predictions(output):
        raise InputError(
            f"-o {output}: that would overwrite a {output.suffix} file with CSV; name another file"
        )


def _is_or_lies_in(output: Path, path: Path) -> bool:
    if not (output.exists() and path.exists()):
        return False
    is_inside = output.resolve().is_relative_to(path.resolve()) and output.suffix.lower() != ".csv"
    return is_inside or output.samefile(path)


def _list_study_inputs(out: Path) -> list[tuple[str, Path]]:
    """Returns where the study's files were when it ran, and where they would be from here."""
    provenance = folder.read_provenance(out)
    paths = list(provenance.paths.items()) if provenance else []
    with suppress(InputError):  # a model on its own has no study
        paths += absolute_paths(folder.read_study(out).config).items()
    return [
        (key, split_source(path)[0] if key.endswith(".source") else Path(path))
        for key, path in paths
        if key != "data.dir"
    ]


def _has_training_columns(output: Path, description: DataDescription) -> bool:
    """Knows the data by its header, wherever it has moved, and for a model without its study."""
    if not description.columns or _holds_predictions(output):
        return False
    start = _read_start(output).replace("\0", "").casefold()
    names = [*list(description.columns)[:_MOST_NAMES], str(description.target)]
    # A name in another encoding cannot be compared.
    patterns = [rf"(?<!\w){re.escape(name.casefold())}(?!\w)" for name in names if name.isascii()]
    lines = start.splitlines()[:30]
    return len(patterns) > 1 and any(
        all(re.search(pattern, line) for pattern in patterns) for line in lines
    )


def _holds_predictions(output: Path) -> bool:
    start = _read_start(output)
    return not start or re.match(rf"(path,)?{PREDICTION}(\n|,\"?probability_)", start) is not None


def _read_start(path: Path) -> str:
    with path.open("rb") as file:
        return file.read(_START_BYTES).decode(errors="ignore")
