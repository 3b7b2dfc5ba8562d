from regsweep.results.runs import Run
from regsweep.tracking.backlog import Backlog


def run_at(epochs, state="running"):
    return Run(
        name="a-0", kind="trial", arm="a", trial=0, params={}, seed=0, epochs=epochs, state=state
    )


def written_epochs(runs):
    """Announces a run each second, and returns the epochs at which it came due."""
    backlog = Backlog()
    written = []
    for second, run in enumerate(runs):
        backlog.add(run, now=second)
        written += [timed.run.epochs for timed in backlog.take_due(now=second)]
    return written


def test_a_quick_run_is_written_once():
    assert written_epochs([run_at(0), run_at(1), run_at(2), run_at(3, "pruned")]) == [3]


def test_a_long_run_is_written_ever_more_rarely_but_about_once_a_minute():
    assert written_epochs(map(run_at, range(240))) == [5, 12, 26, 54, 110, 171, 232]
