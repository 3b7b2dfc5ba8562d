import numpy as np
import pandas as pd
import pytest

from regsweep.data.load import load_data


def patients(n_patients, n_visits, name="patient_id", spell="P{:03d}".format, n_flipped=0):
    rng = np.random.default_rng(0)
    who = np.tile(np.arange(n_patients), n_visits)
    labels = rng.permutation(np.arange(n_patients) % 2)[who]
    labels[:n_flipped] ^= 1
    return pd.DataFrame(
        {"x": rng.normal(size=len(who)), name: list(map(spell, who)), "churn": labels}
    )


def walk(n_rows=300, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "x": rng.normal(size=n_rows),
            "date": pd.date_range("2020-01-01", periods=n_rows),
            "churn": rng.normal(size=n_rows).cumsum(),
        }
    )


@pytest.mark.parametrize(
    ("table", "name"),
    [
        (patients(12, 20), "patient_id"),
        (patients(60, 5), "patient_id"),
        (patients(400, 2), "patient_id"),
        (patients(60, 5, "subject", int), "subject"),
        (patients(60, 5, "mrn", lambda who: 1000 + 37 * who), "mrn"),
        (patients(60, 5, "who", lambda who: f"{who * 7919:x}z"), "who"),
    ],
)
def test_a_subject_that_gives_the_target_away_divides_the_rows(load, table, name):
    found = load(table).description
    told = load(table, group=name).description
    assert (found.digest, found.split, found.left_out) == (told.digest, told.split, told.left_out)
    assert f"data.group={name}" in found.lines()[-1]
    assert (found.dependences[0].is_applied, found.leaks) == (True, ())


@pytest.mark.parametrize(
    ("table", "values"),
    [
        (patients(4, 50), {}),
        (patients(60, 8, n_flipped=40), {}),
        (patients(60, 5), {"group": None}),
        (patients(60, 5), {"keep": ["patient_id"]}),
        (patients(60, 5), {"drop": ["patient_id"]}),
    ],
)
def test_where_the_split_stays_random_the_subject_is_still_named(load, table, values):
    description = load(table, **values).description
    (dependence,) = description.dependences
    assert (dependence.is_applied, dependence.override) == (False, "data.group=patient_id")
    assert description.split == "stratified"


def two_shops(by):
    shops = [walk(seed=seed).assign(shop=name) for seed, name in enumerate("ab")]
    shops[1]["churn"] += 100
    return pd.concat(shops).sort_values(by, kind="stable")


@pytest.mark.parametrize(
    ("table", "name"),
    [
        (walk(), "date"),
        (walk()[::-1], "date"),
        (walk().set_index("date"), "date"),
        (walk().drop(columns="date").assign(day=range(300)), "day"),
        (two_shops(by="date"), "date"),
        (two_shops(by="shop"), "date"),
    ],
)
def test_a_series_is_tested_on_its_latest_rows(load, table, name):
    found = load(table).description
    assert found.digest == load(table, time=name).description.digest
    assert found.split == f"in the order of {name}"
    assert any(f"data.time={name}" in line for line in found.lines())
    assert not any(name in leak for leak in found.leaks)


def test_a_shuffled_series_is_named_with_the_setting_that_splits_it(load):
    description = load(walk().sample(frac=1, random_state=0)).description
    (dependence,) = description.dependences
    assert (dependence.is_applied, dependence.override) == (False, "data.time=date")
    assert description.leaks == ()


@pytest.mark.parametrize("seed", range(8))
def test_ordinary_tables_raise_no_alarm(load, seed):
    rng = np.random.default_rng(seed)
    n_rows = [60, 500][seed % 2]
    table = pd.DataFrame(
        {
            "date": pd.date_range("2020-01-01", periods=n_rows),
            "user_id": rng.integers(0, n_rows // 3, n_rows),
            "age": rng.integers(18, 60, n_rows),
            "plan": rng.choice(["a", "b", "c"], n_rows),
            "x": rng.normal(size=n_rows),
        }
    )
    target = table.age + rng.normal(size=n_rows)
    table["churn"] = target if seed < 4 else target > 40
    assert load(pd.concat([table, table.head(30)])).description.dependences == ()


def test_a_category_that_restates_the_target_is_to_be_dropped(load, customers):
    description = load(customers.assign(status=customers.churn + " us")).description
    assert (description.dependences, description.leaking_columns) == ((), ("status",))


@pytest.mark.parametrize(
    "stamp",
    [
        lambda dates: dates.dt.strftime("%Y%m%d").astype(int),
        lambda dates: dates.dt.as_unit("s").astype("int64"),
        lambda dates: dates.dt.as_unit("ms").astype("int64"),
    ],
)
def test_a_time_in_digits_is_found_under_any_name(load, stamp):
    table = walk().assign(recorded=lambda table: stamp(table.date)).drop(columns="date")
    assert load(table).description.split == "in the order of recorded"


def test_the_day_of_the_month_is_not_taken_for_the_time(load):
    table = walk(1000)
    dates = table.pop("date").dt
    description = load(table.assign(year=dates.year, month=dates.month, day=dates.day)).description
    (dependence,) = description.dependences
    assert (dependence.is_applied, dependence.override) == (False, "data.time=year")


@pytest.mark.parametrize("name", ["store_id", "product", "sales_region"])
def test_a_category_that_later_rows_will_share_stays_an_input(load, name):
    description = load(patients(30, 10, name)).description
    assert (description.columns[name], description.split) == ("category", "stratified")
    assert description.dependences[0].override == f"data.group={name}"


@pytest.mark.parametrize("name", ["column1", "subjects"])
def test_a_subject_in_arrays_is_named_with_a_setting_that_works(configure, tmp_path, name):
    table = patients(60, 5, "who", int)
    arrays = {"x": table[["x", "who"]].to_numpy()}
    if name == "subjects":
        images = np.random.default_rng(0).random((300, 16, 16))
        arrays = {"x": images, "subjects": table.who.to_numpy()}
    path = tmp_path / "rows.npz"
    np.savez(path, y=table.churn.to_numpy(), **arrays)
    (dependence,) = load_data(configure("arrays", path=path)).description.dependences
    assert dependence.override == f"data.group={name}"
    clusters = load_data(configure("arrays", path=path, group=name)).held_out.clusters
    assert set(np.bincount(clusters)) == {5}
