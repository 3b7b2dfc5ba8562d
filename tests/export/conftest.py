import numpy as np
import pandas as pd
import pytest

from export.sweeps import example_sweep, own_sweep


@pytest.fixture(scope="session")
def table_out(tmp_path_factory):
    return example_sweep("table", tmp_path_factory)


@pytest.fixture(scope="session")
def arrays_out(tmp_path_factory):
    return example_sweep("arrays", tmp_path_factory)


@pytest.fixture(scope="session")
def images_out(tmp_path_factory):
    return example_sweep("images", tmp_path_factory)


@pytest.fixture(scope="session")
def own_out(tmp_path_factory):
    return own_sweep(tmp_path_factory)


@pytest.fixture
def awkward_rows():
    """Rows for the table example: reordered, with an extra column, blanks and stray cells."""
    return pd.DataFrame(
        {
            "Paperless": [True, False, None, True],
            "note": ["a", "b", "c", "d"],
            "Support calls": [0, 7, 2, 1],
            "Monthly fee": [20.5, np.nan, "unknown", 80],
            "Plan": ["monthly", "lifetime", None, "YEARLY"],
            "Joined": ["2022-03-01", None, "2023-12-31", "5 May 2023"],
        }
    )
