"""Oversized input is refused by name, from what it claims or from a small part of it."""

import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from regsweep.core.errors import InputError
from regsweep.data.load import load_data
from regsweep.data.read import limit, parquet, wide

SMALL_LIMIT = {"max_gb": 0.02}


def test_a_small_gz_file_that_expands_is_refused_before_its_end(load, tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 1_000_000) + b"never read")
    with pytest.raises(InputError, match=r"a\.csv\.gz unpacks to over 100 times.*data\.max_gb"):
        load(tmp_path / "a.csv.gz", **SMALL_LIMIT)


def test_a_huge_line_is_refused(load):
    with pytest.raises(InputError, match="a line of over 16,000,000 characters"):
        load("a,churn\n" + "x" * 16_000_001)


@pytest.mark.parametrize("header", ["a,churn\n", ""])
def test_a_million_columns_are_refused(load, header):
    with pytest.raises(InputError, match="has 1,000,000 columns, over the limit of 200,000"):
        load(header + ",".join("1" * 1_000_000))


def test_too_many_columns_are_refused_in_every_form(load, configure, tmp_path, monkeypatch):
    monkeypatch.setattr(limit, "MAX_COLUMNS", 20)
    monkeypatch.setattr(parquet, "_MAX_SCHEMA_ENTRIES", 40)
    x = np.random.default_rng(0).normal(size=(10, 50))
    table = pd.DataFrame(x).add_prefix("x").assign(churn=[0, 1] * 5)
    table.to_parquet(tmp_path / "wider.parquet")
    table.iloc[:, 20:].to_parquet(tmp_path / "wide.parquet")
    lists = table[["churn"]].assign(x=list(x))
    for source in table, lists, tmp_path / "wide.parquet", tmp_path / "wider.parquet":
        with pytest.raises(InputError, match=r"columns.*, over the limit of 20;"):
            load(source)
    with pytest.raises(InputError, match="has 50 columns"):
        load_data(configure("arrays"), (x, x[:, 0]))


def test_an_npz_file_is_refused_by_what_its_header_claims(configure, tmp_path):
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**5)}
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("x.npy", header.getvalue())
        archive.writestr("y.npy", header.getvalue())
    with pytest.raises(InputError, match=r"a\.npz would take 1.6e\+03 GB.*data\.max_gb=2"):
        load_data(configure("arrays", path=tmp_path / "a.npz"))


@pytest.mark.parametrize(
    "cells",
    [
        pa.array(np.zeros(3_000_000, np.int8)),
        pa.DictionaryArray.from_arrays(np.zeros(50_000, np.int32), ["x" * 100_000]),
    ],
)
def test_a_small_parquet_file_that_expands_is_refused(load, tmp_path, cells):
    table = pa.table({"churn": cells})
    pq.write_table(table, tmp_path / "a.parquet", store_schema=False)
    with pytest.raises(InputError, match=r"a\.parquet unpacks to over 100 times"):
        load(tmp_path / "a.parquet", **SMALL_LIMIT)


def test_a_workbook_that_expands_is_refused(load, tmp_path):
    def save(cells):
        book = openpyxl.Workbook()
        for address, cell in cells.items():
            book.active[address] = cell
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    with pytest.raises(InputError, match=r"1,048,576 rows and 16,384 columns.*data\.max_gb"):
        load(save({"A1": "churn", "XFD1048576": 1}))
    with pytest.raises(InputError, match="unpacks to over 100 times"):
        load(save({f"A{row}": "x" * 30_000 for row in range(1, 200)}), **SMALL_LIMIT)


def test_a_wide_table_is_the_same_in_every_form(load, configure, tmp_path):
    x = np.random.default_rng(0).normal(size=(20, wide.MANY_COLUMNS)).round(3)
    table = pd.DataFrame(x).rename(columns="g{:04d}".format).assign(churn=["a", "b"] * 10)
    table.to_parquet(tmp_path / "a.parquet")
    texts = [table.to_csv(index=False), "Genes\n" + table.to_csv(index=False, sep=";", decimal=",")]
    expected = load_data(configure("arrays", folds=1), (x, table.churn.to_numpy())).dataset.x
    for source in table, tmp_path / "a.parquet", *texts:
        np.testing.assert_array_equal(load(source).dataset.x, expected)
    headless = load(table.to_csv(index=False, header=False), target=-1)
    assert len(headless.dataset.y) + len(headless.held_out.y) == 20
    with pytest.raises(InputError, match="does not have the 1001 cells"):
        load(texts[0] + "1,2\n")


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_long_list_in_a_cell_makes_no_wide_table(load, separator):
    vectors = np.random.default_rng(0).normal(size=(12, wide.MANY_COLUMNS + 1)).round(2)
    table = pd.DataFrame({"emb": vectors.tolist(), "churn": ["a", "b"] * 6})
    assert load(table.to_csv(index=False, sep=separator)).description.columns == {"emb": "list"}
