import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regsweep.data.description import Reading
from regsweep.data.source import Source
from regsweep.data.split.splits import auto_folds, split_rows


def source_of(y, **fields):
    reading = Reading(name="made up", task="classification")
    return Source(reading, np.zeros((len(y), 1)), y, np.zeros(len(y), np.int8), None, **fields)


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(5, 80), min_size=2, max_size=5), st.integers(2, 5), st.integers(0, 99))
def test_folds_partition_the_rows_and_share_out_each_class(configure, counts, k, seed):
    y = np.repeat(np.arange(len(counts)), counts)
    split = split_rows(source_of(y), configure(folds=k, split_seed=seed), None)
    vals = [val for _, val in split.folds]
    assert sorted(np.concatenate([split.test, *vals])) == list(range(len(y)))
    assert all(
        sorted([*train, *val, *split.test]) == list(range(len(y))) for train, val in split.folds
    )
    assert np.ptp([len(val) for val in vals]) <= 1
    for rows in (split.test, *vals):
        assert (
            np.abs(
                np.bincount(y[rows], minlength=len(counts)) - np.array(counts) * len(rows) / len(y)
            ).max()
            < 2.5
        )


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(1, 9), min_size=15, max_size=40), st.integers(1, 3))
def test_no_group_is_on_two_sides(configure, sizes, k):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    split = split_rows(
        source_of(np.arange(len(groups)) % 2, groups=groups), configure(folds=k), None
    )
    for parts in split.folds:
        assert sum(len(set(groups[rows])) for rows in (*parts, split.test)) == len(sizes)
    assert split.clusters.max() + 1 == len(set(groups[split.test]))


@pytest.mark.parametrize("folds", [1, 3])
def test_a_time_split_trains_on_the_past(load, customers, folds):
    day = customers.joined.dt.day_of_year + 365.5 * (customers.joined.dt.year - 2023)
    data = load(customers.assign(churn=day), time="joined", folds=folds)
    y = data.dataset.y
    assert all(y[fold.train].max() < y[fold.val].min() for fold in data.dataset.folds)
    assert y.max() < data.held_out.y.min()
    assert (np.diff(data.held_out.clusters[np.argsort(data.held_out.y)]) >= 0).all()


def test_a_group_column_divides_the_rows_and_is_no_input(load, customers):
    data = load(
        customers.assign(shop=np.arange(100) // 5, churn=np.arange(100) // 5 + 0.5), group="shop"
    )
    assert not set(data.dataset.y) & set(data.held_out.y)
    assert data.description.left_out["shop"] == "the group"


def test_copies_stay_on_one_side_unless_they_are_natural(load, customers):
    data = load(pd.concat([customers, customers]), target="income")
    assert data.description.n_duplicates == 100
    assert not set(data.dataset.y) & set(data.held_out.y)
    assert set(np.bincount(data.held_out.clusters)) == {2}
    few = load(customers[["city", "member", "churn"]])
    assert (few.description.split, few.description.n_test) == ("stratified", 20)


def test_train_size_limits_only_the_training_rows(load, customers):
    def parts(size):
        data = load(customers, target="income", train_size=size)
        y, fold = data.dataset.y, data.dataset.folds[0]
        return set(y[fold.train]), y[fold.val].tolist(), data.held_out.y.tolist()

    small, large, whole = parts(10), parts(30), parts(None)
    assert (len(small[0]), len(large[0])) == (10, 30)
    assert small[0] < large[0] < whole[0]
    assert small[1:] == large[1:] == whole[1:]


def test_a_refit_adds_a_fold_and_changes_nothing_else(load, customers):
    table = customers.assign(shop=[f"s{row % 30}" for row in range(100)])
    plain, refit = load(table, folds=3), load(table, folds=3, refit=True)
    np.testing.assert_array_equal(refit.dataset.x[:3], plain.dataset.x)
    assert (
        len(refit.dataset.folds[3].train),
        len(refit.dataset.folds[3].val),
        refit.dataset.n_folds,
    ) == (80, 0, 3)
    assert (len(refit.encoders), len(refit.held_out.x), refit.description) == (
        4,
        4,
        plain.description,
    )


def test_only_small_tables_get_folds():
    assert auto_folds(5999, is_images=False) == 5
    assert auto_folds(6000, is_images=False) == auto_folds(100, is_images=True) == 1
