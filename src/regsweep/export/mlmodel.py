"""Writes the files that make a folder an MLflow model.

They are plain YAML. MLflow's own writer adds a time and a random id, copies any uv project from the
working directory, and would cost an untracked sweep the second that importing MLflow takes.
"""

import json
import platform
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from ..results.study import Study
from .bundle import ENTRY
from .layout import DATA, MLMODEL, PREDICTION, probability_column

_REQUIREMENTS, _CONDA_ENV, _PYTHON_ENV = "requirements.txt", "conda.yaml", "python_env.yaml"
_LABEL_TYPES = {bool: "boolean", int: "long", float: "double", str: "string"}
# What a request may say of its rows: the fields of `ReadingOptions`; and whether to be warned.
_PARAMS = [
    {"name": "keep", "type": "string", "default": [], "shape": [-1]},
    {"name": "date_format", "type": "string", "default": "auto", "shape": None},
    {"name": "decimal", "type": "string", "default": "auto", "shape": None},
    {"name": "warnings", "type": "boolean", "default": False, "shape": None},
]


def write_mlmodel(model: Path, bundle: Path, requirements: list[str], study: Study) -> None:
    python = platform.python_version()
    data = study.data
    flavor = {
        "loader_module": f"{bundle.stem}.{ENTRY}",
        "code": bundle.relative_to(model).as_posix(),
        "data": DATA,
        "env": {"conda": _CONDA_ENV, "virtualenv": _PYTHON_ENV},
        "python_version": python,
    }
    inputs = (
        {"column_kinds": data.columns} if data.columns else {"input_shape": list(data.input_shape)}
    )
    trees = {
        MLMODEL: {
            "flavors": {"python_function": flavor},
            "mlflow_version": metadata.version("mlflow"),
            "signature": _signature(study),
            "metadata": {"task": data.task, "classes": list(data.classes), **inputs},
        },
        _CONDA_ENV: {
            "name": "regsweep-model",
            "channels": ["conda-forge"],
            "dependencies": [f"python={python}", "pip", {"pip": requirements}],
        },
        _PYTHON_ENV: {
            "python": python,
            "build_dependencies": ["pip"],
            "dependencies": [f"-r {_REQUIREMENTS}"],
        },
    }
    for name, tree in trees.items():
        (model / name).write_text(yaml.dump(tree, Dumper=yaml.CSafeDumper))
    (model / _REQUIREMENTS).write_text("".join(f"{line}\n" for line in requirements))


def _signature(study: Study) -> dict[str, str | None]:
    """Names a table's columns, and leaves their cells to the encoder.

    With any narrower type MLflow would refuse rows that training took: integers where it expects
    doubles, a stray word among numbers, a column of blanks. A tensor signature admits one dtype and
    one layout, so arrays have none.
    """
    classes = study.data.classes
    outputs = {PREDICTION: _LABEL_TYPES[type(classes[0])] if classes else "double"}
    outputs |= dict.fromkeys(map(probability_column, classes), "double")
    inputs = dict.fromkeys(study.data.columns, "any")
    return {
        "inputs": _schema(inputs) if inputs else None,
        "outputs": _schema(outputs),
        "params": json.dumps(_PARAMS),
    }


def _schema(types: dict[str, Any]) -> str:
    return json.dumps(
        [{"type": kind, "name": name, "required": True} for name, kind in types.items()]
    )
