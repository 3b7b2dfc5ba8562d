import numpy as np
import pandas as pd
import pytest

from regsweep.config.compose import load_config
from regsweep.config.overrides import parse_words
from regsweep.core.errors import InputError


def test_kinds_are_understood_and_useless_columns_left_out(load, customers):
    table = customers.assign(
        row=range(100),
        same=3,
        nothing=None,
        store_id=[11, 52, 93, 7] * 25,
        remark=[f"it was a {i}" for i in range(100)],
    )
    table.loc[:2, "churn"] = [None, " ", "NA"]
    description = load(table).description
    assert description.columns == {
        "city": "category",
        "joined": "date",
        "income": "number",
        "change": "number",
        "member": "boolean",
        "store_id": "category",
    }
    assert description.left_out == {
        "customer": "an ID",
        "row": "an ID",
        "same": "constant",
        "nothing": "empty",
        "remark": "free text",
    }
    assert (description.classes, description.n_dropped, description.leaks) == (
        ("left", "stayed"),
        3,
        (),
    )
    assert "Left out, an ID: customer, row" in description.lines()


def test_what_was_understood_can_be_overridden_on_the_command_line(load, customers):
    words = [
        "data=table",
        "data.types.emp.rate=category",
        "data.keep=row",
        "data.drop=[city,3]",
        "data.missing=-999",
    ]
    config = load_config(parse_words(words)).data
    table = customers.assign(
        **{"emp.rate": [1.5, 2.5] * 50, "row": range(100), "age": [-999, 20, 30, 40] * 25}
    )
    data = load(table, **config.model_dump(include={"types", "keep", "drop", "missing"}))
    assert data.description.columns.items() >= {"emp.rate": "category", "row": "number"}.items()
    assert data.description.left_out.keys() == {"customer", "city", "income"}
    assert data.encoders[0].transform(table)[0, :2].tolist() == [0, 1]


def test_stray_cells_never_silently_make_a_category(load, customers):
    table = customers.astype({"income": "str"}).assign(rooms=["1", "2", "3", "4+"] * 25)
    table.loc[[3, 4], "income"] = "ask"
    description = load(table).description
    assert (description.columns["income"], description.columns["rooms"]) == ("number", "category")
    assert "income: 2 cells that are no number count as blank: ask" in description.notes
    assert any("data.types.rooms=number" in note for note in description.notes)


@pytest.mark.parametrize(
    ("values", "task", "classes"),
    [
        (["10", "9", "9.0", " 10"], "classification", (9, 10)),
        ([True, False], "classification", (False, True)),
        (["None", "Mild", "mild", "Mild"], "classification", ("Mild", "None")),
        (["+", "-"], "classification", ("+", "-")),
        ([0.5, 1.5, 2.5, 4.0], "regression", ()),
        (list(range(0, 150, 3)), "regression", ()),
    ],
)
def test_the_task_and_labels_are_the_users_own(load, customers, values, task, classes):
    description = load(customers.assign(churn=values * (100 // len(values)))).description
    assert (description.task, description.classes) == (task, classes)
    assert list(map(type, description.classes)) == list(map(type, classes))


def test_a_regression_target_keeps_its_units(load, customers):
    data = load(customers, target="income")
    fold, y = data.dataset.folds[0], data.dataset.y
    assert sorted([*y, *data.held_out.y]) == sorted(customers.income)
    assert (fold.target_mean, fold.target_scale) == (y[fold.train].mean(), y[fold.train].std())


def test_class_weights_even_out_the_classes(load, customers):
    assert load(customers, class_weights=True).dataset.class_weights == pytest.approx([2, 2 / 3])


def test_columns_that_give_the_target_away_are_named(load, customers):
    (alone,) = load(
        customers.assign(refund=(customers.churn == "left") * customers.income)
    ).description.leaks
    assert "from refund;" in alone
    a, b = np.random.default_rng(1).normal(size=(2, 100))
    (together,) = load(customers.assign(a=a, b=b, churn=a - 2 * b)).description.leaks
    assert "linear combination of a, b;" in together


def test_the_digest_follows_used_cells_labels_and_splits(load, customers):
    def digest(column=None, value=None, **values):
        table = customers.copy()
        if column:
            table.loc[0, column] = value
        return load(table, **values).description.digest

    changed = [
        digest("income", 1.0),
        digest("city", "Rome"),
        digest("churn", "other"),
        digest(split_seed=1),
    ]
    assert len({digest(), *changed}) == 5
    assert digest("customer", "X") == digest(refit=True) == digest()


def test_awkward_sizes_work(load, customers):
    table = customers.assign(
        churn=["rare"] * 2 + ["a", "b"] * 49, income=[np.inf, -np.inf, *customers.income[2:]]
    )
    data = load(table, folds=5)
    assert all(2 in data.dataset.y[fold.train] for fold in data.dataset.folds)
    assert np.isfinite(data.dataset.x).all()
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 40))).assign(churn=["a", "b"] * 6)
    assert load(wide, folds="auto").dataset.x.shape == (5, 10, 40)


@pytest.mark.parametrize(
    ("change", "values", "message"),
    [
        (lambda t: t.assign(churn="a"), {}, "only one class, a"),
        (lambda t: t, {"target": "customer"}, "100 classes in 100 rows"),
        (lambda t: t, {"task": "regression"}, "should hold numbers"),
        (lambda t: t.assign(churn=[np.inf, *range(99)]), {}, "infinite in 1 rows"),
        (lambda t: t[["customer", "churn"]], {}, "no column is left"),
        (lambda t: t.head(4).assign(churn=[0, 1] * 2), {"folds": 5}, "too few rows"),
        (lambda t: t, {"time": "city"}, "no date or number"),
        (lambda t: t, {"train_size": 99}, "only 64 training rows"),
    ],
)
def test_what_cannot_work_is_refused_by_name(load, customers, change, values, message):
    with pytest.raises(InputError, match=message):
        load(change(customers), **values)


def test_test_labels_influence_nothing(load, customers, tmp_path):
    def load_with(labels):
        customers.tail(20).assign(churn=labels).to_csv(tmp_path / "test.csv", index=False)
        return load(
            customers.head(80), test_path=tmp_path / "test.csv", folds=3, class_weights=True
        )

    first, second = load_with("left"), load_with(["STAYED", "left"] * 10)
    assert (first.held_out.y.tolist(), second.held_out.y.tolist()) == ([0] * 20, [1, 0] * 10)
    assert first.encoders == second.encoders
    assert first.description.lines() == second.description.lines()
    np.testing.assert_equal(
        [vars(fold) for fold in first.dataset.folds], [vars(fold) for fold in second.dataset.folds]
    )
    with pytest.raises(InputError, match="classes that training lacks: gone"):
        load_with("gone")


def test_a_validation_file_is_the_validation_set_and_fits_nothing(load, customers, tmp_path):
    def load_with(table):
        table.to_csv(tmp_path / "val.csv", index=False)
        return load(customers.head(80), val_path=tmp_path / "val.csv", folds="auto")

    first, second = (
        load_with(customers.tail(20)),
        load_with(customers.tail(20).assign(income=1e9, city="Rome")),
    )
    assert (first.description.n_train, first.description.n_val, first.description.n_test) == (
        64,
        20,
        16,
    )
    assert first.encoders[0].encodings == second.encoders[0].encodings


@pytest.mark.parametrize(
    "labels", [(2**60 + 1, 2**60 + 2), ("12345678901234567890", "12345678901234567891")]
)
def test_labels_too_long_for_a_float_keep_every_digit(load, customers, labels):
    text = customers.assign(churn=labels * 50).to_csv(index=False)
    assert load(text).description.classes == labels
