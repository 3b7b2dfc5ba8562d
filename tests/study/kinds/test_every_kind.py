"""What must hold of every kind of model: of its `ModelKind` in the driver, and of its `Trainer`."""

import shutil

import numpy as np
import pytest

from inline import inline_in
from regsweep.config.baseline import without_regularisers
from regsweep.config.catalogue import REGULARISERS
from regsweep.config.compose import load_config
from regsweep.config.member import Member
from regsweep.core.errors import InputError
from regsweep.executors.scheduler import Scheduler
from regsweep.results.members import MemberStore
from regsweep.study.kinds import KINDS
from regsweep.trainers.jobs import InspectJob, Snapshot, TrainJob
from regsweep.trainers.progress import Progress
from support import ROOT

SETTINGS = {
    "mlp": {"model.hidden": [8]},
    "convnet": {"model": "convnet", "model.channels": [2], "model.hidden": [8]},
    "module": {"model": "net.py:Net"},
    "lightning": {"model": "lit.py:Classifier", "data": "lit.py:Blobs"},
}
# A value of each key that only a kind with this capability heeds.
NEEDS = {
    "builds_layers": {"model.activation": "tanh"},
    "splits_data": {"data.split_seed": 1},
    "chooses_optimiser": {"train.warmup": 0.3},
    "predicts": {"reg.dropout.mc_samples": 2},
}


class Opened:
    """One kind with its data, and a worker for it."""

    def __init__(self, name, commands, folder):
        self._settings = SETTINGS[name] | {"train.epochs": 2}
        self._commands = commands
        self.folder = folder
        self.kind = self.open({})
        self.scheduler = Scheduler(
            executor=commands,
            store=MemberStore(folder / "members"),
            dataset=self.kind.data,
            objective=self.kind.objective,
            cohort_needs=self.kind.cohort_needs,
            scratch=folder,
        )

    def open(self, values):
        config = load_config(self._settings | values)
        executor = self._commands._start(config)
        return KINDS[config.capabilities](config, None, executor, self.folder / "scratch")

    def member(self, values=None, seed=0):
        setting = self.kind.config.with_values(values or {}).setting
        return Member(run="test", setting=setting, seed=seed, fold=0)

    def run(self, job):
        (result,) = self.scheduler.call([job], self.scheduler.shared)
        return result

    def train(self, values=None, seed=0):
        start = Snapshot(self.member(values, seed), Progress(), None)
        (trained,) = self.run(TrainJob((start,), 2, self.kind.objective))
        return trained


@pytest.fixture(scope="module", params=SETTINGS)
def opened(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    shutil.copy(ROOT / "examples/own_module/net.py", folder)
    shutil.copy(ROOT / "examples/own_lightning/lit.py", folder)
    with inline_in(folder) as commands:
        yield Opened(request.param, commands, folder)


def test_these_settings_cover_every_kind():
    assert {load_config(values).capabilities for values in SETTINGS.values()} == set(KINDS)


def test_inspection_lists_the_layers_and_times_an_epoch(opened):
    inspection = opened.run(InspectJob(opened.member(), opened.kind.objective, variations={}))
    assert any("max-norm" in line for line in inspection.layers)
    assert inspection.epoch_seconds > 0


def test_training_depends_on_the_seed_and_on_nothing_that_came_before(opened):
    first, other, again = (opened.train(seed=seed).progress for seed in (0, 1, 0))
    assert (first.status, first.epochs) == ("finished", 2)
    assert first == again
    assert first.weights != other.weights


def test_each_regulariser_acts_or_is_refused_by_name(opened):
    _, off = without_regularisers(opened.kind.config.space)
    plain = opened.train(off).progress
    for key, regulariser in REGULARISERS.items():
        if regulariser.acts_on in opened.kind.config.capabilities.sites:
            assert opened.train(off | {key: 0.2}).progress.val != plain.val, key
        else:
            with pytest.raises(InputError, match=f"{key} is set, but has no effect"):
                opened.open({key: 0.2})


def test_a_limit_is_recorded_only_if_it_bound(opened):
    assert opened.train({"reg.max_norm": 0.2}).progress.bound == ("reg.max_norm",)
    assert opened.train({"reg.max_norm": 1000}).progress.bound == ()


@pytest.mark.parametrize("capability", NEEDS)
def test_a_setting_is_refused_exactly_where_its_capability_is_lacking(opened, capability):
    ((key, value),) = NEEDS[capability].items()
    if getattr(opened.kind.config.capabilities, capability):
        assert opened.open({key: value}).config != opened.kind.config
    else:
        with pytest.raises(InputError, match=f"{key} is set, but has no effect"):
            opened.open({key: value})


def test_members_share_a_cohort_only_if_the_trainer_can_train_them_together(opened):
    members = [opened.member(seed=seed) for seed in (0, 1)]
    first, second = (opened.kind.cohort_needs(member).key for member in members)
    alone = [opened.train(seed=seed) for seed in (0, 1)]
    assert (first == second) == opened.kind.config.capabilities.builds_layers
    if first == second:
        starts = tuple(Snapshot(member, Progress(), None) for member in members)
        assert opened.run(TrainJob(starts, 2, opened.kind.objective)) == alone


def test_the_test_score_is_the_mean_of_a_term_for_each_run_and_test_row(opened):
    trained = [opened.train(seed=seed) for seed in (0, 1)]
    rows = opened.kind.open_test_rows(opened.scheduler, opened.folder)
    tested = rows.score(trained, n_runs=2)
    assert tested.terms.shape == (2, opened.kind.description.n_test)
    assert np.mean(tested.terms) == pytest.approx(tested.scores[opened.kind.objective.name])
    assert (tested.ensemble is not None) == opened.kind.config.capabilities.predicts
