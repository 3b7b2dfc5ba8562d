"""Says what would settle an unclear difference: more seeds, more test rows, or nothing."""

import math

import numpy as np

from ..config import Config
from ..results.scores import Choice, Difference
from ..results.study import Study
from ..scoring.margins import NEGLIGIBLE, size_of_error

# Evidence that just suffices settles a question only half of the time.
_ROOM = 2
# Nobody finds more than this many times the seeds or rows that they have.
_OUT_OF_REACH = 25
_Z = 1.96
_MOST_TEST_FRACTION = 0.4


def what_would_settle(study: Study, difference: Difference, first: Choice, second: Choice) -> str:
    """Assumes that the true difference between the two is the measured one."""
    margin = (difference.high - difference.low) / 2
    size = abs(difference.mean)
    error = size_of_error(second.test[study.objective.name], study.objective)
    if size + margin <= NEGLIGIBLE * error:
        return "The two are equal for any practical purpose."
    if _ROOM * margin**2 > _OUT_OF_REACH * size**2:
        return (
            f"To tell so small a difference would take over {_OUT_OF_REACH} times the test rows "
            "and seeds, so treat the two as equal."
        )
    gaps = np.subtract(first.test_by_seed, second.test_by_seed)
    # The squares of the margins that each would give alone.
    of_seeds = (_Z * gaps.std(ddof=1)) ** 2 / len(gaps)
    of_rows = margin**2 - of_seeds
    if difference.row_error is not None:
        of_rows = (_Z * difference.row_error) ** 2
    if _ROOM * of_rows < size**2:
        factor = max(2, _ROOM * of_seeds / (size**2 - of_rows))
        n_seeds = math.ceil(factor * len(gaps))
        return f"About {n_seeds} seeds would settle it: add confirm.seeds={n_seeds}."
    n_test = study.data.n_test
    if not n_test:
        return "More seeds would not settle it, but more test rows would."
    n_rows = float(f"{n_test * _ROOM * margin**2 / size**2:.2g}")
    text = f"About {n_rows:,.0f} test rows would settle it, where there are {n_test:,}"
    override = ask_for_more_rows(study.config)
    return f"{text}; {override} gives more." if override else f"{text}."


def ask_for_more_rows(config: Config) -> str:
    data = config.data
    if not config.capabilities.splits_data:
        return ""
    has_fixed_test_rows = data.test_path or data.name in ("mnist", "fashion_mnist")
    if has_fixed_test_rows or data.test_fraction >= _MOST_TEST_FRACTION:
        return "data.test_path=MORE_ROWS"
    return f"data.test_fraction={min(_MOST_TEST_FRACTION, 2 * data.test_fraction):g}"
