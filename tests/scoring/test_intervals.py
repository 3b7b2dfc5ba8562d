import numpy as np
import pytest
from scipy import stats

from regsweep.results.scores import Difference
from regsweep.scoring.intervals import paired_interval, row_error
from regsweep.scoring.objective import Objective


@pytest.mark.parametrize("shape", [(5, 1), (1, 5)])
def test_one_source_of_noise_gives_students_interval(shape):
    values = np.array([0.1, 0.4, -0.2, 0.3, 0.5])
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert paired_interval(values.reshape(shape)) == pytest.approx((0.22, *expected))


@pytest.mark.parametrize(
    ("seeds", "rows", "noise", "cluster_size"),
    [
        (0.1, 0.1, 0.1, 1),
        (0.0, 1.0, 1.0, 1),
        (0.07, 1.0, 1.0, 1),
        (0.0, 0.0, 1.0, 1),
        (0.02, 1.0, 1.0, 20),
    ],
)
def test_the_interval_covers_a_known_difference_about_95_times_in_100(
    seeds, rows, noise, cluster_size
):
    stream, clusters, n_covered = np.random.default_rng(0), np.arange(200) // cluster_size, 0
    for _ in range(1000):
        effects = stream.normal(0, seeds, (5, 1)) + stream.normal(0, rows, 200)[clusters]
        _, low, high = paired_interval(0.3 + effects + stream.normal(0, noise, (5, 200)), clusters)
        n_covered += low <= 0.3 <= high
    assert 930 <= n_covered <= 985


@pytest.mark.parametrize(
    ("low", "high", "higher_is_better", "verdict"),
    [
        (-2, -1, False, "better"),
        (-2, -1, True, "worse"),
        (1, 2, True, "better"),
        (-1, 2, True, "unclear"),
        (0, 0, False, "unclear"),
    ],
)
def test_the_verdict_needs_the_whole_interval_on_one_side(low, high, higher_is_better, verdict):
    difference = Difference(mean=(low + high) / 2, low=low, high=high, covers="seeds")
    assert difference.verdict(Objective(name="any", higher_is_better=higher_is_better)) == verdict


def test_the_row_error_is_what_more_seeds_cannot_remove():
    rows = np.array([-1.0, 1.0, -1.0, 1.0])
    seeds = np.array([[0.0], [2.0], [4.0]])
    assert row_error(rows + seeds) == pytest.approx(rows.std(ddof=1) / 2)
    assert row_error(0 * rows + seeds) == 0
