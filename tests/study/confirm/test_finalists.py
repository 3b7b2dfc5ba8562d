from collections import defaultdict
from statistics import fmean

from regsweep.results.folder import read_study
from support import read_summary


def test_finalists_meet_the_same_fresh_seeds_and_validation_chooses(inline):
    study = read_study(inline.sweep("confirm.finalists=2"))
    by_trial = defaultdict(list)
    for run in study.runs:
        if run.kind == "confirmation":
            by_trial[run.trial].append(run)
    (seeds,) = {tuple(run.seed for run in runs) for runs in by_trial.values()}
    assert len(by_trial) == 4
    assert len({*seeds, study.config.seed}) == 3

    ranked = sorted(by_trial.values(), key=lambda runs: fmean(run.value for run in runs))
    leaders = [runs[0] for runs in ranked]
    assert study.summary.best.trial == next(r.trial for r in leaders if r.arm == "regularised")
    assert study.summary.baseline.trial == next(r.trial for r in leaders if r.arm == "baseline")
    assert study.summary.exported.arm == leaders[0].arm


def test_a_finalist_that_fails_on_one_seed_gives_way_to_the_next(inline):
    first = read_summary(inline.sweep(out="sound"))["best"]

    def fail(job):
        if any(snapshot.member.run == first["runs"][1] for snapshot in job.snapshots):
            raise RuntimeError("out of cheese")

    inline.before_job = fail
    assert read_summary(inline.sweep())["best"]["trial"] != first["trial"]
