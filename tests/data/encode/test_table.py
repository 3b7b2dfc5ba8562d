import io
import json
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regsweep.core.errors import InputError
from regsweep.data.encode.features import CategoryEncoding, DateEncoding, NumberEncoding
from regsweep.data.encode.restore import encoder_from_json
from regsweep.data.table.column import Column
from regsweep.data.table.dates import parse_dates
from regsweep.data.table.numerals import NumberFormat

QUICK = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def test_numbers_are_scaled_by_quartiles_and_clipped_smoothly():
    encoding = NumberEncoding.fit(np.array([0, 1, 2, 3, 1000, np.nan]))
    expected = [[0, 0], [4 / (5 / 3), 0], [-3, 0], [0, 1]]
    np.testing.assert_allclose(encoding.encode(np.array([2, 10, -np.inf, np.nan])), expected)


def test_thousands_of_levels_stay_narrow_and_distinct():
    levels = [f"level {number}" for number in range(3000)]
    encoding = CategoryEncoding.fit(pd.Categorical([*levels, *levels, levels[7], "once"]))
    encoded = encoding.encode(pd.Categorical([*levels, "once", "never"]))
    assert encoded.shape == (3002, 49)
    assert encoded[7].tolist() == [1] + [0] * 48
    assert len(np.unique(encoded, axis=0)) > 2900
    assert not encoded[-2:].any()


def test_dates_get_the_cycles_that_they_go_round():
    days = np.arange(30) * 86_400.0
    encoded = DateEncoding.fit(days).encode(days)
    assert encoded.shape == (30, 3)
    assert (np.diff(encoded[:, 0]) > 0).all()
    np.testing.assert_allclose(
        encoded[8, 1:], [math.sin(2 * math.pi / 7), math.cos(2 * math.pi / 7)]
    )


def test_numbers_are_read_as_people_write_them():
    cells = {
        "1,234.5": 1234.5,
        "1.234,5": 1234.5,
        "1\u00a0234,5": 1234.5,
        "($12)": -12,
        "12-": -12,
        "−3": -3,
    }
    cells |= {
        "5%": 0.05,
        " 1e3 ": 1000,
        "1.234": 1.234,
        "0,125": 0.125,
        "1 2": np.nan,
        "x1": np.nan,
        "": np.nan,
    }
    np.testing.assert_array_equal(
        NumberFormat().parse(pd.Series(list(cells))), list(cells.values())
    )
    assert NumberFormat(",", ".").parse(pd.Series(["1.234", "1,234"])).tolist() == [1234, 1.234]


def test_dates_are_read_as_people_write_them():
    cells = [
        "1970-01-13",
        "1970-01-13T02:00+02:00",
        "13/1/1970",
        "01-13-1970 12:00 AM",
        "13 January 1970",
        "now",
    ]
    np.testing.assert_array_equal(
        parse_dates(pd.Series(cells), "auto"), [12 * 86_400] * 5 + [np.nan]
    )


@QUICK
@given(st.floats(allow_nan=False))
def test_a_number_survives_text_exactly(number):
    for text, form in (
        (repr(number), NumberFormat()),
        (repr(number).replace(".", ","), NumberFormat(",")),
    ):
        assert (
            form.parse(pd.Series([text]))[0]
            == form.parse(pd.Series([f" {text}", "?"]))[0]
            == number
        )


CELLS = st.sampled_from(
    [
        None,
        "",
        "NA",
        3,
        3.0,
        "3",
        "03",
        0.5,
        "2,5",
        True,
        "yes",
        "a",
        "2024-01-31",
        "31/1/2024",
        "inf",
    ]
)


@QUICK
@given(
    st.lists(CELLS, min_size=2, max_size=5),
    st.sampled_from(["number", "category", "boolean", "date"]),
)
def test_a_cell_is_read_alike_alone_and_among_others(cells, kind):
    column = Column("a", kind)
    alone = [column.parse(pd.Series([cell]))[0] for cell in cells]
    np.testing.assert_equal(list(column.parse(pd.Series(cells))), alone)


def test_text_typed_frames_and_json_encode_as_training_did(load, customers):
    table = customers.assign(grade=[1, 2, 3, None] * 25, answer=["yes", "no", "maybe", "None"] * 25)
    data = load(table, types={"grade": "category"})
    encoder = encoder_from_json(json.loads(json.dumps(data.encoders[0].to_json(), allow_nan=False)))
    assert encoder == data.encoders[0]
    expected = encoder.transform(table)
    assert {row.tobytes() for row in expected} == {
        row.tobytes() for row in [*data.dataset.x[0], *data.held_out.x[0]]
    }
    text = table.to_csv(index=False)
    forms = [
        pd.read_csv(io.StringIO(text)),
        pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False),
        pd.DataFrame(json.loads(table.to_json(orient="records", date_format="iso"))),
        table.assign(member=np.where(table.member, "yes", "no"), grade=["1", "2", "3", ""] * 25),
        table.convert_dtypes().iloc[:, ::-1].assign(extra=1).rename(columns=str.title),
    ]
    for rows in forms:
        np.testing.assert_array_equal(encoder.transform(rows), expected)
    np.testing.assert_array_equal(encoder.transform(table.iloc[[7]]), expected[[7]])
    assert encoder.transform(table.head(0)).shape == (0, *encoder.input_shape)


def test_blanks_and_unseen_levels_encode_and_a_missing_column_is_named(load, customers):
    encoder = load(customers).encoders[0]
    encoded = encoder.transform(
        pd.DataFrame([dict.fromkeys(encoder.input_columns) | {"city": "Rome"}])
    )
    assert encoded.dtype == np.float32
    assert encoded[encoded != 0].tolist() == [1]  # only `change` had blanks to learn from
    with pytest.raises(InputError, match="column income"):
        encoder.transform(customers.drop(columns="income"))


def test_each_fold_is_fitted_on_its_own_training_rows(load, customers):
    data = load(customers[["income", "churn"]], folds=4)
    for x, fold in zip(data.dataset.x, data.dataset.folds, strict=True):
        assert np.median(x[fold.train]) == pytest.approx(0, abs=1e-6)
    assert len({encoder.encodings for encoder in data.encoders}) == 4


def test_bins_are_ramps_between_knots_that_a_mass_of_zeros_does_not_crowd_out():
    encoding = NumberEncoding.fit(np.array([0.0, 1, 2, 4]), n_bins=3)
    ramps = encoding.encode(np.array([-5, 1.5, 3, np.inf]))[:, 1:] + encoding.ramp_means
    np.testing.assert_allclose(ramps, [[0, 0, 0], [1, 0.5, 0], [1, 1, 0.5], [1, 1, 1]])
    assert encoding.ramp_means == (0.75, 0.5, 0.25)
    assert (
        len(NumberEncoding.fit(np.concatenate([np.zeros(900), np.arange(1, 101)]), n_bins=8).knots)
        >= 7
    )
    assert NumberEncoding.fit(np.array([0.0, 1, 1]), n_bins=8).width == 1
