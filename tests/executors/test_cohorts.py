"""Who shares a cohort. The cases come from the schema, so a new setting is tested by itself."""

from typing import Literal, get_args, get_origin

import pytest

from regsweep.config import Setting
from regsweep.config.cohort import PER_MEMBER_KEYS, Cohort
from regsweep.config.keys import lookup
from regsweep.study.kinds.networks import built_in_needs
from regsweep.study.search.arms import sweep_arms
from regsweep.study.search.points import decode_point
from regsweep.study.search.sampler import propose
from support import default_config, random_dataset
from training import fresh, train

DATASET = random_dataset()
DATASET.y[::3] = 0  # noise to overfit, so that stopping early matters
# Every option has something to act on.
BASE = {
    "reg.dropout.input": 0.2,
    "reg.dropout.hidden": 0.02,
    "reg.l1": 0.001,
    "train.lr_multiplier": 40,
    "train.epochs": 6,
    "train.warmup": 0.3,
    "train.schedule": "constant",
}
# The user's own classes and their arguments train alone, and a ConvNet needs images.
KEYS = [
    key
    for key in Setting.dotted_keys()
    if key.startswith(("model.", "reg.", "train."))
    and key not in ("model.name", "model.source", "model.args", "model.channels")
]


def another_value(key):
    """Returns a valid value of the key's declared type that `BASE` does not have."""
    value = lookup(fresh(BASE).member.setting.model_dump(), key)
    annotation = Setting.dotted_fields()[key].annotation
    if get_origin(annotation) is Literal:
        return next(choice for choice in reversed(get_args(annotation)) if choice != value)
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + 1
    if isinstance(value, float):
        return value / 2 or 0.1
    if value == []:
        return ["head"]
    if value == {}:
        return {"head": 0.5}
    if isinstance(value, list):
        return [item + 1 for item in value]
    assert value is None
    return 1


def cohort_key(snapshot):
    return built_in_needs(snapshot.member, DATASET).key


@pytest.mark.parametrize("key", [key for key in KEYS if key not in PER_MEMBER_KEYS])
def test_members_that_differ_in_an_undeclared_key_are_kept_apart(key):
    assert cohort_key(fresh(BASE)) != cohort_key(fresh(BASE | {key: another_value(key)}))


@pytest.mark.parametrize("key", [key for key in KEYS if key in PER_MEMBER_KEYS])
def test_members_that_differ_in_a_declared_key_train_together_as_they_do_alone(key):
    members = [fresh(BASE), fresh(BASE | {key: another_value(key)})]
    assert cohort_key(members[0]) == cohort_key(members[1])
    first, second = (train([member], DATASET)[0] for member in members)
    assert train(members, DATASET) == [first, second]
    if key != "reg.dropout.widen":  # which changes no size at so small a p
        assert (first.progress, first.state) != (second.progress, second.state)


@pytest.mark.parametrize(
    "change",
    [
        {"model.activation": "tanh"},
        {"reg.dropout.noise": "gaussian"},
        {"reg.dropout.mask": "batch"},
        {"reg.dropout.mc_samples": 2},
        {"train.optimizer": "adamw"},
        {"train.epochs": 7},
        {"train.batch_size": 9},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_cohort_that_should_not_be_is_refused_and_never_trained_as_its_first_member(change):
    members = [fresh(BASE), fresh(BASE | change)]
    with pytest.raises(ValueError, match="must agree"):
        train(members, DATASET)
    first, second = (train([member], DATASET)[0] for member in members)
    assert first.progress.val != second.progress.val


def test_widening_to_other_sizes_keeps_members_apart():
    dropping = BASE | {"reg.dropout.hidden": 0.5}
    assert cohort_key(fresh(dropping)) != cohort_key(fresh(dropping | {"reg.dropout.widen": True}))


def test_the_default_trials_of_both_arms_form_one_group_for_each_optimiser():
    members = []
    for arm in sweep_arms(default_config()):
        for point in propose(arm.space, "random", 0, range(32), ranked=[], pending=[]):
            members.append(fresh(arm.fixed | decode_point(arm.space, point)))
    groups = {}
    for snapshot in members:
        groups.setdefault(cohort_key(snapshot), []).append(snapshot.member)
    optimisers = [Cohort(group).shared(lambda s: s.train.optimizer) for group in groups.values()]
    assert sorted(optimisers) == ["adamw", "sgd"]
