import numpy as np
import pandas as pd
import pytest
import yaml

from regsweep.config.compose import builtin_conf
from regsweep.config.data import DataConfig
from regsweep.data.load import load_data

DEFAULTS = yaml.safe_load((builtin_conf() / "data" / "base.yaml").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def configure():
    def configure(name="table", **values):
        paths = {key: str(value) for key, value in values.items() if key.endswith(("path", "dir"))}
        return DataConfig.parse(DEFAULTS | {"name": name} | values | paths)

    return configure


@pytest.fixture
def load(configure, tmp_path):
    """Loads a DataFrame, a path, or the content of a file, as a table whose target is `churn`."""

    def load(table, refit=False, **values):
        values = {"target": "churn", "folds": 1} | values
        if isinstance(table, pd.DataFrame):
            return load_data(configure(**values), table, refit)
        if isinstance(table, str | bytes):
            (tmp_path / "table.csv").write_bytes(
                table.encode() if isinstance(table, str) else table
            )
            table = tmp_path / "table.csv"
        return load_data(configure(path=table, **values), refit=refit)

    return load


@pytest.fixture
def customers():
    rng = np.random.default_rng(0)
    n = 100
    return pd.DataFrame(
        {
            "customer": [f"C{row:03d}" for row in range(n)],
            "city": rng.choice(["Zürich", "São Paulo", "Oslo", "Paris, TX"], n),
            "joined": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 700, n), "D"),
            "income": rng.uniform(500, 90_000, n).round(2),
            "change": np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n).round(3)),
            "member": rng.random(n) < 0.5,
            "churn": rng.permutation(["left"] * 25 + ["stayed"] * 75),
        }
    )
