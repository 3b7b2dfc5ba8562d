"""The data sets of the search benchmarks, as words for regsweep's command line."""

from pathlib import Path

from .tables import TABLES

NAMES = ("digits", "mnist", *TABLES)


def problem_words(name: str, folder: Path, scratch: Path) -> list[str]:
    """`folder` holds mnist/ and tables/. MNIST has 10,000 training and 3,000 validation rows."""
    if name == "digits":
        return ["data=digits"]
    if name == "mnist":
        return [
            "data=mnist",
            f"data.dir={folder.resolve()}",
            "data.train_size=10000",
            "data.val_fraction=0.05",
        ]
    return [*TABLES[name].write_split(folder / "tables", 0, scratch), "data.folds=1"]
