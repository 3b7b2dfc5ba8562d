"""Codes, declared types, lists, durations and dates keep their meaning."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regsweep.core.errors import InputError
from regsweep.data.table.kinds import ColumnDetector

N_ROWS = 120
RNG = np.random.default_rng(0)
BASE = pd.DataFrame({"a": RNG.normal(size=N_ROWS), "churn": RNG.choice(["yes", "no"], N_ROWS)})
DAYS = pd.Timestamp("2022-01-01") + pd.to_timedelta(RNG.integers(0, 400, N_ROWS), "D")


def csv(**columns):
    return BASE.assign(**columns).to_csv(index=False)


def repeat(values):
    return list(values) * (N_ROWS // len(values))


def encoded(data, rows):
    return data.encoders[0].transform(rows)


@pytest.mark.parametrize(
    "labels",
    [
        ("007", "010", "042"),
        ("1.1", "1.10", "1.2"),
        ("1.1", "1.10", "1.2", "1.9"),
        ("00", "01"),
        ("01", "1", "2"),
        ("07", "7", "A"),
        tuple(f"{code:04d}" for code in range(5, 2400, 100)),
    ],
)
def test_codes_are_classes_as_written(load, labels):
    assert load(csv(churn=repeat(labels))).description.classes == labels


def test_padded_numbers_are_a_quantity_when_the_user_says_so(load):
    data = load(csv(churn=repeat(["007", "010", "042"])), task="regression")
    assert set(data.dataset.y) == {7, 10, 42}
    data = load(csv(zip=repeat(["01067", "10115"])), types={"zip": "number"})
    assert data.description.columns["zip"] == "number"


def test_a_postcode_is_a_category_even_after_pandas_has_made_it_a_number(load):
    text = csv(zip=repeat(["01067", "10115", "80331", "99084"]))
    data = load(text)
    assert data.description.columns["zip"] == "category"
    assert any("data.types.zip=number" in note for note in data.description.notes)
    np.testing.assert_array_equal(
        encoded(data, pd.read_csv(io.StringIO(text))),
        encoded(data, pd.read_csv(io.StringIO(text), dtype=str)),
    )


@pytest.mark.parametrize(
    "cells", [("9.50", "12.00", "7.25"), ("0.5", "0.25", "10"), ("5", "7.50", "9.99")]
)
def test_prices_are_no_codes(load, cells):
    assert load(csv(price=repeat(cells))).description.columns["price"] == "number"


@pytest.mark.parametrize("form", ["frame", "parquet"])
def test_declared_types_are_kept(load, tmp_path, monkeypatch, form):
    codes = [str(code) for code in range(1000, 3400, 100)]
    table = BASE.assign(
        store=pd.Categorical(repeat([110, 205, 317])),
        area=pd.array(repeat(["10115", "80331"]), "string"),
        amount=pd.array((RNG.random(N_ROWS) * 99).round(2).astype(str), "string"),
        wait=pd.to_timedelta(RNG.integers(0, 99_999, N_ROWS), "s"),
        churn=pd.Categorical(RNG.permutation(repeat(codes))),
    )
    table.to_parquet(tmp_path / "t.parquet")
    monkeypatch.setattr("regsweep.data.read.table_file._CELLS_PER_CHUNK", 1)
    data = load(table if form == "frame" else tmp_path / "t.parquet")
    assert data.description.classes == tuple(codes)
    assert data.description.columns == {
        "a": "number",
        "store": "category",
        "area": "category",
        "amount": "number",
        "wait": "number",
    }
    as_csv = pd.read_csv(io.StringIO(table.to_csv(index=False)))
    np.testing.assert_allclose(encoded(data, as_csv), encoded(data, table), rtol=0, atol=1e-12)


def test_every_backend_and_parquet_encoding_gives_the_same_table(load, customers, tmp_path):
    table = customers.assign(visits=[1, 5, None, 7] * 25, calls=[2, 3] * 50, age=[20, 31] * 50)
    encodings = {"city": "DELTA_BYTE_ARRAY", "churn": "DELTA_LENGTH_BYTE_ARRAY"}
    table.to_parquet(tmp_path / "t.parquet", use_dictionary=False, column_encoding=encodings)
    forms = [
        table.convert_dtypes(),
        table.convert_dtypes(dtype_backend="pyarrow"),
        table.astype(object),
        table.astype({"calls": "Sparse[int]", "age": "Sparse[int]"}),
        tmp_path / "t.parquet",
    ]
    assert {load(form).description.digest for form in forms} == {load(table).description.digest}


def test_durations_in_a_file_are_their_seconds(load):
    seconds = RNG.integers(0, 99_999, N_ROWS) + 0.5
    written = load(csv(wait=pd.to_timedelta(seconds, "s")))
    assert written.description.digest == load(csv(wait=seconds)).description.digest


@pytest.mark.parametrize("form", ["arrays", "lists", "parquet", "csv"])
def test_a_list_of_numbers_gives_an_input_for_each(load, tmp_path, form):
    vectors = RNG.normal(size=(N_ROWS, 3)).round(4)
    table = BASE.assign(emb=vectors.tolist() if form == "lists" else list(vectors))
    table.to_parquet(tmp_path / "t.parquet")
    saved = {"parquet": tmp_path / "t.parquet", "csv": table.to_csv(index=False)}
    data = load(saved.get(form, table))
    spread = load(BASE.assign(e0=vectors[:, 0], e1=vectors[:, 1], e2=vectors[:, 2]))
    assert data.description.columns["emb"] == "list"
    np.testing.assert_array_equal(data.dataset.x, spread.dataset.x)
    assert encoded(data, table).shape == (N_ROWS, 4)


def test_lists_that_cannot_be_read_say_so(load):
    ragged = [list(RNG.random(1 + row % 5)) for row in range(N_ROWS)]
    assert "lists of numbers of one length" in load(BASE.assign(l=ragged)).description.left_out["l"]


@pytest.mark.parametrize("per_second", [1, 1000, 10**9])
@pytest.mark.parametrize("values", [{"types": {"ts": "date"}}, {"date_format": "%s"}])
def test_unix_time_is_read_in_any_unit(load, per_second, values):
    seconds = (DAYS - pd.Timestamp("1970-01-01")) // pd.Timedelta("1s")
    data = load(csv(ts=seconds * per_second), **values)
    assert data.description.digest == load(csv(ts=DAYS)).description.digest


def test_a_date_in_digits_is_no_unix_time(load):
    data = load(csv(ts=DAYS.strftime("%Y%m%d%H%M%S")), types={"ts": "date"})
    assert data.description.digest == load(csv(ts=DAYS)).description.digest


@pytest.mark.parametrize("every", [2, 12])
def test_a_mixture_of_day_first_and_month_first_is_refused(load, every):
    is_other = np.arange(N_ROWS) % every == 0
    text = csv(when=np.where(is_other, DAYS.strftime("%m/%d/%Y"), DAYS.strftime("%d/%m/%Y")))
    with pytest.raises(InputError, match=r"column when mixes day-first dates.* month-first"):
        load(text)
    assert list(load(text, drop=["when"]).description.columns) == ["a"]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (RNG.integers(40_000, 45_000, N_ROWS), {"types": {"c": "date"}}),
        ([f"{row} kg" for row in range(N_ROWS)], {"types": {"c": "number"}}),
        (DAYS.strftime("%d/%m/%Y"), {"date_format": "month_first"}),
    ],
)
def test_a_column_is_refused_rather_than_blanked(load, cells, values):
    with pytest.raises(InputError, match=r"column c of the table: \d+ of 120 cells are no"):
        load(csv(c=cells), **values)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (["v", "v", "churn"], ["v", "v.1"]),
        ([" v ", "", "churn"], ["v", "column1"]),
        (
            pd.MultiIndex.from_tuples([("v", "min"), ("v", "max"), ("churn", "")]),
            ["v_min", "v_max"],
        ),
    ],
)
def test_the_frame_that_was_trained_on_can_be_predicted(load, header, names):
    table = BASE.assign(b=RNG.normal(size=N_ROWS))[["a", "b", "churn"]].set_axis(header, axis=1)
    data = load(table)
    assert list(data.description.columns) == names
    trained = {row.tobytes() for row in [*data.dataset.x[0], *data.held_out.x[0]]}
    assert {row.tobytes() for row in encoded(data, table)} == trained


CELLS = ["0", "1", "1.0", "-3", "0.25", "1.234", "2,5", "1,234", "1e3", "007", "1.10", "NA", None]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(st.sampled_from(CELLS), min_size=3, max_size=3), min_size=1, max_size=3))
def test_columns_are_judged_together_as_they_would_be_one_by_one(configure, columns):
    table = pd.DataFrame({f"c{i}": cells * 6 for i, cells in enumerate(columns)}, dtype="str")
    together = ColumnDetector(table, configure())
    one_by_one = ColumnDetector(table, configure())
    one_by_one._plain = {}
    one_by_one._has_decimal_commas = together._has_decimal_commas
    assert list(map(together.column, table)) == list(map(one_by_one.column, table))
