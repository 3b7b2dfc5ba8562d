"""What a model says of rows that it cannot use."""

import io

import numpy as np
import pandas as pd
import pytest

from regsweep.core.errors import InputError
from regsweep.data.encode.pixels import PixelEncoder
from regsweep.data.encode.reader import InputReader, ReadingOptions, expectations_of
from regsweep.data.load import load_data


def read(data, *chunks, **options):
    """Returns the encoded rows and the notes."""
    encoder = data.encoders[0]
    reader = InputReader(encoder, expectations_of(data.encoders), ReadingOptions(**options))
    encoded = np.concatenate([encoder.encode(reader.parse(chunk)) for chunk in chunks])
    return encoded, reader.finish()


def test_the_training_rows_pass_without_a_word_even_one_at_a_time(load, customers):
    data = load(customers, folds=3)
    assert read(data, customers)[1] == []
    assert read(data, *(customers[row : row + 1] for row in range(10)))[1] == []


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.assign(city=t.city.str[:3]), "city: of 100 cells, 100 are of a level"),
        (lambda t: t.assign(income=t.income.map("{} kg".format)), "income: .* 100 are no number"),
        (lambda t: t.head(1).assign(income="1.2 kg"), "income: .* such as `1.2 kg`"),
        (lambda t: t.rename(columns={"income": "change", "change": "income"}), "change: .* far"),
        (lambda t: t.rename(columns={"income": "city", "city": "income"}), "city: .*; column inc"),
        (lambda t: t.assign(income=None), "income: of 100 cells, 100 are blank"),
        (lambda t: t.assign(income=t.income.mask(t.index < 60)), "income: .* 60 are blank"),
        (lambda t: t.assign(member=np.where(t.member, "ja", "nein")), "member: .* no boolean"),
        (lambda t: t.assign(joined=t.joined.astype("int64")), "joined: .* no date"),
        (lambda t: t.head(1).map(lambda cell: None), "city: of 1 cell, 1 is blank"),
    ],
)
def test_a_largely_unusable_column_is_refused_by_name_unless_kept(load, customers, spoil, message):
    data = load(customers)
    with pytest.raises(InputError, match=f"column {message}.*data.keep"):
        read(data, spoil(customers))
    assert read(data, spoil(customers), keep=list(data.description.columns))[1]


def test_a_few_strays_are_counted_over_all_chunks(load, customers):
    rows = customers.astype({"income": object})
    rows.loc[[3, 98, 99], "income"] = "ask"
    rows.loc[5, "city"] = "Rome"
    assert read(load(customers), rows[:98], rows[98:])[1] == [
        "column city: of 100 cells, 1 is of a level that the model has not learnt, such as `rome`",
        "column income: of 100 cells, 3 are no number, such as `ask`",
    ]


def test_what_training_had_too_is_not_refused(load, customers):
    table = customers.assign(
        rare=np.where(customers.index % 10, np.nan, customers.income),
        level=np.where(customers.index % 3, "<5", customers.income.astype(str)),
    )
    assert read(load(table), table[table.rare.isna() & (table.level == "<5")])[1] == []


def test_an_array_is_held_against_training_too(configure):
    x = np.random.default_rng(0).normal(size=(50, 3))
    data = load_data(configure("arrays"), (x, x[:, 0]))
    with pytest.raises(InputError, match=r"column x\[:, 1\]: of 50 cells, 50 are blank"):
        read(data, x * [1, np.nan, 1])


@pytest.mark.parametrize(("trained", "given"), [(255, 1), (1, 255)])
def test_pixels_on_another_scale_are_refused(trained, given):
    images = np.random.default_rng(0).random((8, 1, 4, 4))
    encoder = PixelEncoder.fit(images * trained)
    assert encoder.transform(images * trained).std() == pytest.approx(1, rel=1e-3)
    with pytest.raises(InputError, match="training images' scale"):
        encoder.transform(images * given)


FORMS = {
    "iso": {},
    "day first": {"date_format": "%d/%m/%Y", "decimal": ","},
    "month first": {"date_format": "%m/%d/%Y"},
}


@pytest.mark.parametrize("trained", FORMS)
@pytest.mark.parametrize("given", FORMS)
def test_dates_and_numbers_are_read_as_the_rows_show(load, customers, trained, given):
    customers = customers.assign(
        change=(customers.change.abs() + 1).map("{:.3f}".format).astype(float)
    )
    options = {"index": False, "sep": ";"}
    data = load(customers.to_csv(**options, **FORMS[trained]))
    text = customers.to_csv(**options, **FORMS[given])
    rows = pd.read_csv(io.StringIO(text), sep=";", dtype=str)
    np.testing.assert_array_equal(read(data, rows)[0], read(data, customers)[0])


@pytest.mark.parametrize("marks", [".,", ",."])
def test_thousands_marks_that_training_lacked_are_read(load, customers, marks):
    table = customers.assign(visits=range(1000, 4000, 30))
    data = load(table.to_csv(index=False, sep=";", decimal=marks[0]))
    swap = str.maketrans(".,", marks)
    rows = table.assign(
        income=table.income.map("{:,.2f}".format).str.translate(swap),
        visits=table.visits.map("{:,}".format).str.translate(swap),
    )
    np.testing.assert_array_equal(read(data, rows)[0], read(data, table)[0])


def test_dates_that_show_no_order_need_to_be_told(load, customers):
    data = load(customers)
    rows = customers.head(2).assign(joined="01/02/2024")
    with pytest.raises(InputError, match=r"data\.date_format=day_first"):
        read(data, rows)
    np.testing.assert_array_equal(
        read(data, rows, date_format="day_first")[0],
        read(data, rows.assign(joined="2024-02-01"))[0],
    )


@pytest.mark.parametrize("serial", [45292, "45292.5"])
def test_a_spreadsheets_day_number_is_not_taken_for_a_blank_date(load, customers, serial):
    with pytest.raises(InputError, match="column joined: 45292"):
        read(load(customers), customers.head(1).assign(joined=serial))


def test_a_level_that_pandas_blanks_is_restored_or_refused(load, customers):
    def through_pandas(regions):
        text = customers.assign(region=regions * 25).to_csv(index=False)
        data = load(text, not_missing=["NA"])
        as_written = pd.read_csv(io.StringIO(text), keep_default_na=False)
        return data, read(data, as_written)[0], pd.read_csv(io.StringIO(text))

    data, expected, rows = through_pandas(["NA", "EU", "AS", "EU"])
    encoded, (note,) = read(data, rows)
    np.testing.assert_array_equal(encoded, expected)
    assert "NaN is read as the value NA" in note
    data, _, rows = through_pandas(["NA", "EU", "", "EU"])
    with pytest.raises(InputError, match=r"column region: .*keep_default_na=False"):
        read(data, rows)


def test_codes_that_pandas_has_merged_are_refused(load, customers):
    text = customers.assign(version=["1.1", "1.10"] * 50).to_csv(index=False)
    data = load(text)
    as_text = read(data, pd.read_csv(io.StringIO(text), dtype=str))[0]
    assert as_text[:2, -2:].sum(axis=0).tolist() == [1, 1]
    with pytest.raises(InputError, match=r"column version .*dtype=str"):
        read(data, pd.read_csv(io.StringIO(text)))


@pytest.fixture
def pressures(customers):
    rng = np.random.default_rng(0)
    return customers.assign(upper=rng.normal(130, 16, 100), lower=rng.normal(82, 10, 100))


def test_swapped_columns_whose_ranges_overlap_are_refused(load, pressures):
    data = load(pressures)
    swapped = pressures.rename(columns={"upper": "lower", "lower": "upper"})
    with pytest.raises(InputError, match="columns lower and upper look swapped"):
        read(data, swapped[:5], swapped[5:])
    assert len(read(data, swapped, keep=["upper"])[0]) == 100
    assert read(data, pressures[(pressures.upper < 125) & (pressures.lower > 82)])[1] == []
    assert read(data, pressures.assign(lower=pressures.lower + 20))[1] == []


@pytest.mark.parametrize(
    ("name", "trained", "later", "respelt"),
    [
        ("sold", ["Jan", "Feb"], "Mar", "January"),
        ("month", ["01", "02"], "03", "Jan"),
        ("sold", ["2023Q3", "2023Q4"], "2024Q1", "Q3 2023"),
    ],
)
def test_a_later_period_is_noted_but_another_spelling_refused(
    load, customers, name, trained, later, respelt
):
    data = load(customers.assign(**{name: trained * 50}))
    (note,) = read(data, customers.assign(**{name: later}))[1]
    assert "100 are of a period that training did not cover" in note
    with pytest.raises(InputError, match=f"column {name}: "):
        read(data, customers.assign(**{name: respelt}))


def test_a_column_that_is_mostly_blank_is_judged_by_its_filled_cells(load, customers):
    table = customers.assign(offer=["a", "b", None, None, None] * 20)
    data = load(table)
    with pytest.raises(InputError, match="column offer: of 100 cells, 40 are of a level"):
        read(data, table.assign(offer="plan " + table.offer))
    assert read(data, table.assign(offer=None))[1] == ["column offer: of 100 cells, 100 are blank"]
    assert read(data, table.assign(offer=None)[:10])[1] == []


def test_amounts_in_thousands_are_refused_but_zeros_are_not(load, customers):
    table = customers.assign(income=np.geomspace(2000, 200_000, 100))
    data = load(table)
    with pytest.raises(InputError, match=r"column income: .* far outside"):
        read(data, table.assign(income=table.income / 1000))
    assert read(data, table.assign(income=0))[1] == []


def test_tuples_of_numbers_are_read_as_lists_are(load, customers):
    points = list(zip(customers.income.tolist(), range(100), strict=True))
    as_tuples = load(customers.assign(point=list(map(str, points))))
    as_lists = load(customers.assign(point=[str(list(point)) for point in points]))
    np.testing.assert_array_equal(as_tuples.dataset.x, as_lists.dataset.x)
