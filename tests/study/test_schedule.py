"""`search.timeout`, on a made-up clock by which an epoch takes a second and all else no time."""

import re
import time

import pytest

from inline import read_trials
from regsweep.results.folder import read_study
from regsweep.trainers.stacked import inspection, trainer
from support import UNTRACKED, read_summary

SMALL = ["model.hidden=[4]", "train.batch_size=1000", "confirm.effects=false", UNTRACKED]


class MadeUpClock:
    def __init__(self):
        self.now = time.monotonic()
        self.epoch_seconds = 1.0

    def time_sweep(self, inline, *words, expect=0):
        start = self.now
        self.printed = inline.run("sweep", *SMALL, "out=out", *words, expect=expect)
        return self.now - start


@pytest.fixture
def clock(monkeypatch):
    clock = MadeUpClock()
    train_cohort = trainer.train_cohort

    def train_slowly(job, rows):
        trained = train_cohort(job, rows)
        n_before = sum(snapshot.progress.epochs for snapshot in job.snapshots)
        n_after = sum(snapshot.progress.epochs for snapshot in trained)
        clock.now += clock.epoch_seconds * (n_after - n_before)
        return trained

    monkeypatch.setattr(time, "monotonic", lambda: clock.now)
    monkeypatch.setattr(trainer, "train_cohort", train_slowly)
    monkeypatch.setattr(inspection, "_time_epoch", lambda training: len(training.members))
    return clock


def count_trials(out):
    return [len(read_trials(out, arm)) for arm in ("regularised", "baseline")]


@pytest.mark.parametrize(("limit", "epoch_seconds"), [(50, 1), (120, 1), (300, 1), (300, 2)])
def test_the_time_is_used_and_not_exceeded_even_if_the_first_guess_was_low(
    inline, clock, tmp_path, limit, epoch_seconds
):
    clock.epoch_seconds = epoch_seconds
    seconds = clock.time_sweep(inline, "train.epochs=5", f"search.timeout={limit}")
    assert 0.6 * limit <= seconds <= limit
    assert read_summary(tmp_path / "out")["verdict"] in ("better", "unclear", "worse")
    n_regularised, n_baseline = count_trials(tmp_path / "out")
    assert n_regularised == n_baseline


def test_without_a_number_of_trials_a_long_limit_buys_more_than_usual(inline, clock, tmp_path):
    clock.time_sweep(inline, "train.epochs=1", "search.timeout=300", "search.sampler=random")
    assert min(count_trials(tmp_path / "out")) > 64
    assert "MATCH" in inline.run("replay", "out", "--all")


def test_what_a_short_limit_decided_replays_however_slow_the_replay_is(inline, clock, tmp_path):
    assert clock.time_sweep(inline, "search.timeout=100") <= 100
    study = read_study(tmp_path / "out")
    assert study.summary.best.params["train.epochs"] < study.config.train.epochs
    assert len(study.summary.best.runs) < study.config.confirm.seeds
    assert "to fit search.timeout, runs have" in clock.printed
    clock.epoch_seconds = 1000
    assert "MATCH" in inline.run("replay", "out", "--all")


def test_a_search_that_was_cut_short_is_the_one_that_a_smaller_budget_gives(
    inline, clock, tmp_path
):
    clock.time_sweep(inline, "train.epochs=5", "search.trials=500", "search.timeout=200")
    n_trials = read_summary(tmp_path / "out")["stopped_at"]["baseline"]
    inline.run("sweep", *SMALL, "train.epochs=5", f"search.trials={n_trials}", "out=fixed")
    assert read_trials(tmp_path / "fixed") == read_trials(tmp_path / "out")


def test_a_limit_too_short_for_a_verdict_is_refused_at_once_with_one_that_works(inline, clock):
    assert clock.time_sweep(inline, "train.epochs=9", "search.timeout=20", expect=2) == 0
    advice = re.search(r"too short.* give (search.timeout=(\d+))", clock.printed)
    assert clock.time_sweep(inline, "train.epochs=9", advice[1]) <= int(advice[2])


@pytest.mark.parametrize("words", [["search.trials=16"], ["search.timeout=80"]])
def test_the_estimate_is_within_a_factor_of_one_and_a_half(inline, clock, words):
    words = ["train.epochs=7", "confirm.extra_seeds=0", *words]
    seconds = clock.time_sweep(inline, *words)
    number, unit = re.search(r"Expected time: about (\d+) (s|min)", clock.printed).groups()
    estimate = int(number) * {"s": 1, "min": 60}[unit]
    assert seconds / 1.5 <= estimate <= seconds * 1.5
