"""Opens an exported model of this or any earlier release, by running the code that it carries."""

import importlib
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from ..core.contents import CONTENTS, check_contents
from ..core.errors import InputError
from ..results import folder
from ..results.integrity import verify_model
from .layout import CODE, DATA, MLMODEL, RECORD, WEIGHTS

if TYPE_CHECKING:
    import pandas as pd


def find_model(out: Path) -> Path:
    """Returns the model's folder, given that or a results folder."""
    out = out.expanduser().resolve()
    for model in (out / folder.MODEL, out):
        if (model / DATA / RECORD).is_file() or (model / DATA / WEIGHTS).is_dir():
            return model
    results = out.parent if out.name == folder.MODEL else out
    if (results / folder.STUDY).is_file():
        capabilities = folder.read_study(results).config.capabilities
        if not capabilities.predicts:
            raise InputError(
                f"{results} is a study of your own LightningModule, which exports only a "
                "checkpoint; load that with your class's load_from_checkpoint"
            )
        verify_model(results)  # it says how to get a lost model back
    raise InputError(
        f"{out} holds no exported model; "
        "name the results folder of a sweep, or the model folder in it"
    )


def _verify(model: Path) -> None:
    """Checks what a model runs on, against the study beside it or else against its own list."""
    if model.name == folder.MODEL and folder.find_study(model.parent):
        verify_model(model.parent, only=(CODE, DATA))
    elif (model / CONTENTS).exists():
        check_contents(model, only=(CODE, DATA))


class Model:
    """An exported model. It gives what `mlflow.pyfunc.load_model` does, and opens sooner."""

    def __init__(self, out: Path) -> None:
        self.path = find_model(out)
        _verify(self.path)
        try:
            flavors = yaml.load((self.path / MLMODEL).read_bytes(), yaml.CSafeLoader)["flavors"]
            flavor = flavors["python_function"]
            code = str(self.path / flavor["code"])
            sys.path.insert(0, code)
            try:
                loader = importlib.import_module(flavor["loader_module"])
            finally:
                sys.path.remove(code)
            self._predictor = loader._load_pyfunc(str(self.path / flavor["data"])).get_raw_model()
        except Exception as error:  # a damaged file, a missing library, or the user's code
            reason = " ".join(f"{type(error).__name__}: {error}".split())
            raise InputError(
                f"{self.path} cannot be loaded ({reason}); "
                "restore its files, or install its requirements.txt"
            ) from error
        self._refusal = loader.InputError

    def predict(self, rows: Any, **reading: Any) -> "pd.DataFrame":
        """Returns `prediction` and, for classes, `probability_LABEL`, for each raw row.

        A few cells that the model cannot use give a warning; a column of them is refused.

        Args:
            rows: A DataFrame with the training table's columns, or an array like the training `x`.
                For images, also a DataFrame whose `path` column names files.
            reading: `keep`, the columns to accept however unusable their cells are; `date_format`
                and `decimal`, where they differ from training's and the cells do not show it.
        """
        (predictions,) = self.predict_chunks([rows], **reading)
        return predictions

    def predict_chunks(self, chunks: Iterable[Any], **reading: Any) -> Iterator["pd.DataFrame"]:
        """Is `predict` for each part of one input, whose cells are checked once all have passed."""
        try:
            if hasattr(self._predictor, "predict_chunks"):
                yield from self._predictor.predict_chunks(chunks, **reading)
            elif reading:
                raise InputError(
                    f"{self.path} was exported before `{next(iter(reading))}` could be set for "
                    "prediction; leave it out, or run the sweep again"
                )
            else:  # models of formats 1 and 2
                yield from map(self._predictor.predict, chunks)
        except self._refusal as error:
            raise InputError(str(error)) from None

    def __repr__(self) -> str:
        return f"Model({str(self.path)!r})"
