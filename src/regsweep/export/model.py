"""Opens an exported model of this or any earlier release, by running the code that it carries."""

import importlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from ..core.errors import InputError
from ..results import folder
from .layout import DATA, MLMODEL, RECORD

if TYPE_CHECKING:
    import pandas as pd


def find_model(out: Path) -> Path:
    """Returns the model's folder, given that or a results folder."""
    out = out.expanduser().resolve()
    for model in (out / folder.MODEL, out):
        if (model / MLMODEL).is_file() and (model / DATA / RECORD).is_file():
            return model
    results = out.parent if out.name == folder.MODEL else out
    if (results / folder.STUDY).is_file():
        capabilities = folder.read_study(results).config.capabilities
        if not capabilities.predicts:
            raise InputError(
                f"{results} is a study of your own LightningModule, which exports only a "
                "checkpoint; load that with your class's load_from_checkpoint"
            )
    raise InputError(
        f"{out} holds no exported model; "
        "name the results folder of a sweep, or the model folder in it"
    )


class Model:
    """An exported model. It gives what `mlflow.pyfunc.load_model` does, and opens sooner."""

    def __init__(self, out: Path) -> None:
        self.path = find_model(out)
        try:
            flavors = yaml.safe_load((self.path / MLMODEL).read_bytes())["flavors"]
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

    def predict(self, rows: Any) -> "pd.DataFrame":
        """Returns `prediction` for each raw row and, for classes, each `probability_LABEL`.

        Args:
            rows: A DataFrame with the training table's columns, or an array like the training `x`.
                For images, also a DataFrame whose `path` column names files.
        """
        try:
            return self._predictor.predict(rows)
        except self._refusal as error:
            raise InputError(str(error)) from None

    def __repr__(self) -> str:
        return f"Model({str(self.path)!r})"
