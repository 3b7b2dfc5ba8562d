"""The quality benchmarks' public tables, and their splits. docs/benchmarks.md credits them."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split


@dataclass(frozen=True)
class Table:
    """No contestant sees the `unused` columns: identifiers, and those that give the target away."""

    file: str
    target: str
    is_regression: bool = False
    unused: tuple[str, ...] = ()
    reading: dict = field(default_factory=dict)

    @property
    def metric(self):
        return "rmse" if self.is_regression else "accuracy"

    def split(self, folder: Path, seed: int):
        """Returns 80% of the distinct rows for training, and 20% for testing."""
        rows = (
            pd.read_csv(folder / self.file, **self.reading)
            .drop(columns=list(self.unused))
            .drop_duplicates()
        )
        rows.columns = [name if isinstance(name, str) else f"c{name}" for name in rows.columns]
        strata = None if self.is_regression else rows[self.target]
        return train_test_split(rows, test_size=0.2, random_state=seed, stratify=strata)

    def error(self, y, predicted):
        y, predicted = np.asarray(y), np.asarray(predicted)
        if self.is_regression:
            return float(np.sqrt(np.mean((y - predicted) ** 2)))
        return float(np.mean(y != predicted))

    def write_split(self, folder: Path, seed: int, into: Path):
        """Returns all that regsweep is told: the files and the target."""
        for name, rows in zip(("train.csv", "test.csv"), self.split(folder, seed), strict=True):
            rows.to_csv(into / name, index=False)
        return [
            "data=table",
            f"data.path={into}/train.csv",
            f"data.test_path={into}/test.csv",
            f"data.target={self.target}",
        ]


TABLES = {
    "wine": Table("winequality-red.csv", "quality", True, reading={"sep": ";"}),
    "bank": Table("bank-additional.csv", "y", unused=("duration",), reading={"sep": ";"}),
    "spambase": Table("spambase.data", "c57", reading={"header": None}),
    "churn": Table(
        "Telco-Customer-Churn.csv", "Churn", unused=("customerID",), reading={"na_values": [" "]}
    ),
    "bike": Table(
        "bike-hour.csv", "cnt", True, unused=("instant", "dteday", "casual", "registered")
    ),
    "california": Table("california-housing.csv", "median_house_value", True),
    "adult": Table("adult.data", "c14", reading={"header": None, "skipinitialspace": True}),
}
