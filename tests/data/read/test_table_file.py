import gzip

import numpy as np
import pandas as pd
import pytest

from regsweep.core.errors import InputError
from regsweep.data.read import table_file
from regsweep.data.read.to_predict import read_rows


def csv(table, **options):
    return table.to_csv(index=False, **options)


SAVED = {
    "tabs": lambda t: csv(t, sep="\t"),
    "decimal commas": lambda t: csv(t, sep=";", decimal=","),
    "thousands": lambda t: csv(t.assign(income=t.income.map("${:,.2f}".format))),
    "byte-order mark": lambda t: csv(t).encode("utf-8-sig"),
    "windows": lambda t: csv(t, lineterminator="\r\n").encode("cp1252"),
    "utf-16": lambda t: csv(t, sep="\t").encode("utf-16"),
    "title": lambda t: "Customers\n\n" + csv(t),
    "padded title": lambda t: "Churn,,,,,,\n,,,,,,\n" + csv(t),
    "blank rows": lambda t: csv(t).replace("\nC005", "\n  \n,,,,,,\nC005") + "\n\n",
    "spaces": lambda t: csv(t, sep=";").replace(";", " ; "),
    "repeated header": lambda t: csv(t.head(50)) + csv(t.tail(50)),
    "totals": lambda t: csv(t) + "Total,,,12,3,,left\n",
    "missing": lambda t: csv(t, na_rep="N/A"),
    "day first": lambda t: csv(t, date_format="%d.%m.%Y"),
    "month first": lambda t: csv(t, date_format="%m/%d/%y"),
    "named month": lambda t: csv(t, date_format="%b %d, %Y"),
    "weekday": lambda t: csv(t, date_format="%a, %d %B %Y"),
    "yes and no": lambda t: csv(t.assign(member=np.where(t.member, "Yes", "no"))),
    "letter case": lambda t: csv(t.rename(columns=str.upper)).replace("left", "LEFT", 1),
    "column order": lambda t: csv(t.iloc[:, ::-1]),
    "index": lambda t: t.to_csv(),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_saved_another_way_is_the_same_table(load, customers, way):
    clean, saved = load(customers), load(SAVED[way](customers))
    assert saved.description.digest == clean.description.digest
    np.testing.assert_array_equal(saved.dataset.x, clean.dataset.x)


def test_every_format_gives_one_digest_and_a_path_is_no_glob(load, customers, tmp_path):
    (tmp_path / "a1.csv").write_text("other,churn\n1,2\n")
    customers.to_csv(tmp_path / "a[1].csv", index=False)
    customers.to_parquet(tmp_path / "it's *, é.parquet")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(csv(customers).encode()))
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        customers.head(2).to_excel(book, sheet_name="notes")
        customers.to_excel(book, sheet_name="rows", index=False, startrow=2, startcol=1)
    names = ("a[1].csv", "it's *, é.parquet", "a.csv.gz", "a.xlsx")
    assert {load(tmp_path / name).description.digest for name in names} == {
        load(customers).description.digest
    }
    with pytest.raises(InputError, match="choose from notes, rows"):
        load(tmp_path / "a.xlsx", sheet="other")


@pytest.mark.parametrize(
    ("save", "message", "cure"),
    [
        (
            lambda t: csv(t.assign(income=["1,234", "5,678"] * 50)),
            "1.234 or 1234",
            {"decimal": "."},
        ),
        (
            lambda t: csv(t.assign(joined=["1/2/2024", "3/4/2024"] * 50)),
            "day or the month",
            {"date_format": "%d/%m/%Y"},
        ),
    ],
)
def test_an_ambiguous_file_names_the_key_that_settles_it(load, customers, save, message, cure):
    text = save(customers.drop(columns="change").assign(income=range(0, 300, 3)))
    with pytest.raises(InputError, match=f"{message}.*data.{next(iter(cure))}"):
        load(text)
    assert (
        load(text, **cure).description.columns.items()
        >= {"income": "number", "joined": "date"}.items()
    )


@pytest.mark.parametrize(
    ("save", "message"),
    [
        (lambda t: "", "is empty"),
        (lambda t: csv(t.head(0)), "no rows of data"),
        (lambda t: t.to_csv(index_label=False), "first 1 lines .* the 8 cells"),
        (lambda t: csv(t).replace("C050,", "C050,extra,"), "C050,extra.* the 7 cells"),
        (lambda t: csv(t.rename(columns={"churn": "churned"})), "did you mean churned"),
    ],
)
def test_a_broken_file_is_refused_by_name(load, customers, save, message):
    with pytest.raises(InputError, match=message):
        load(save(customers))


def test_the_encoding_can_be_set(load, customers):
    table = customers.assign(
        churn=customers.churn.map({"left": "ушёл", "stayed": "остался"}), city="Омск"
    )
    assert load(csv(table).encode("cp1251"), encoding="cp1251").description.classes == (
        "остался",
        "ушёл",
    )


def test_a_format_that_is_not_read_is_refused_as_such(load, customers, tmp_path):
    customers.to_feather(tmp_path / "a.feather")
    with pytest.raises(InputError, match=r"no table from a \.feather file; give it as CSV"):
        load(tmp_path / "a.feather")


def test_too_large_a_file_is_refused(load, customers):
    with pytest.raises(InputError, match=r"data\.max_gb"):
        load(csv(customers), max_gb=1e-6)


@pytest.mark.parametrize("trained_with_header", [True, False])
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("n_columns", [6, 7])
def test_rows_to_predict_come_in_order_and_in_chunks(
    load, configure, customers, tmp_path, monkeypatch, trained_with_header, header, n_columns
):
    data = load(csv(customers, header=trained_with_header), target=6)
    named = customers.set_axis(data.description.file_columns, axis=1)
    named.iloc[:, :n_columns].to_csv(tmp_path / "new.csv", index=False, header=header)
    monkeypatch.setattr(table_file, "_CELLS_PER_CHUNK", 1)
    chunks = list(read_rows(tmp_path / "new.csv", configure(target=6), data.description))
    assert len(chunks) == 2
    transform = data.encoders[0].transform
    np.testing.assert_array_equal(
        np.concatenate([transform(chunk) for chunk in chunks]), transform(named)
    )
