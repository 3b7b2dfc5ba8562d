"""A comparison as rows of cells: rounded for people, and unrounded for programs."""

import math
from collections.abc import Sequence
from typing import Any

from ..analysis.comparison import (
    compares_values,
    find_best,
    name_row,
    rows_by_value,
    spell_verdict,
)
from ..analysis.wording import format_score, metric_label
from ..config.section import show
from ..results.comparison import Comparison, Row
from ..results.scores import Difference

_NOTHING = "–"
_BEST = " *"


def count_names(comparison: Comparison) -> int:
    """Returns how many columns name a row."""
    return 2 if comparison.over else 1


def list_probes(comparison: Comparison) -> list[str]:
    return list(dict.fromkeys(name for row in comparison.rows for name in row.probes))


def list_best(comparison: Comparison) -> list[Row | None]:
    """Returns the rows to mark: the best at each value or, with one arm, the best value."""
    if compares_values(comparison):
        return [find_best(comparison)]
    return [find_best(comparison, rows) for rows in rows_by_value(comparison)]


def tabulate(comparison: Comparison, probes: Sequence[str] = ()) -> list[list[str]]:
    """Returns the header, and then the rows in the order of `rows_by_value`."""
    header = ["arm", comparison.over] if comparison.over else ["arm"]
    header += ["validation", f"test {metric_label(comparison.metric)}", "spread", "n"]
    table = [[*header, "difference", "interval", "verdict", *probes]]
    style = _find_style(comparison)
    best = list_best(comparison)
    for rows in rows_by_value(comparison):
        for row in rows:
            cells = [row.arm, show(row.at)] if comparison.over else [row.arm]
            if row in best:
                cells[0] += _BEST
            validation = row.best.validation if row.best and not row.of else None
            for score in (validation, row.mean, row.spread):
                cells.append(_NOTHING if score is None else format(score, style))
            difference = row.across if compares_values(comparison) else row.difference
            cells += [str(row.n), *_spell(difference, style), spell_verdict(comparison, row)]
            table.append(cells + [_shorten(row.probes.get(name)) for name in probes])
    return table


def tabulate_across(comparison: Comparison) -> list[list[str]]:
    """Returns a header, and each arm's differences between the values of the varied key."""
    style = _find_style(comparison)
    table = [["arm", "difference", "interval", "verdict"]]
    for row in sorted(comparison.rows, key=lambda row: row.arm):
        if row.across and row.verdict_across:
            table.append(
                [name_row(comparison, row), *_spell(row.across, style), row.verdict_across]
            )
    return table


def _find_style(comparison: Comparison) -> str:
    """All scores get the decimals that give the smallest four digits, so that they line up."""
    smallest = min((abs(row.mean) for row in comparison.rows if row.mean), default=1)
    n_decimals = 3 - math.floor(math.log10(smallest))
    return f",.{min(max(n_decimals, 0), 8)}f"


def _spell(difference: Difference | None, style: str) -> list[str]:
    if difference is None:
        return [_NOTHING, _NOTHING]
    return [
        f"{difference.mean:+{style}}",
        f"{difference.low:+{style}} to {difference.high:+{style}}",
    ]


def _shorten(value: float | None) -> str:
    return _NOTHING if value is None else format_score(float(f"{value:.3g}"))


def list_numbers(comparison: Comparison) -> list[list[Any]]:
    """Returns the header and the rows of comparison.csv, in the order of the config."""
    probes = list_probes(comparison)
    tuned = sorted({key for row in comparison.rows for key in row.tuned})
    best = list_best(comparison)
    header = ["arm", comparison.over] if comparison.over else ["arm"]
    header += ["trials", "n", "mean", "spread", "low", "high"]
    header += ["difference", "difference_low", "difference_high", "verdict", *probes, *tuned]
    header += ["validation", "best", "idle"]
    if comparison.over:
        header += ["across", "across_low", "across_high", "across_verdict"]
    table: list[list[Any]] = [header]
    for row in comparison.rows:
        cells = [row.arm, row.at] if comparison.over else [row.arm]
        cells += [row.n_trials, row.n, row.mean, row.spread, row.low, row.high]
        cells += [*_unpack(row.difference), row.verdict]
        cells += [*map(row.probes.get, probes), *map(row.tuned.get, tuned)]
        validation = row.best.validation if row.best and not row.of else None
        cells += [validation, row in best, " ".join(row.idle)]
        if comparison.over:
            cells += [*_unpack(row.across), row.verdict_across]
        table.append(cells)
    return table


def _unpack(difference: Difference | None) -> list[float | None]:
    return [difference.mean, difference.low, difference.high] if difference else [None] * 3


def list_metrics(comparison: Comparison) -> dict[str, dict[str, float]]:
    """DVC shows the numbers of nested mappings, but not those in the lists of summary.json."""
    metrics = {}
    for row in comparison.rows:
        if row.mean is None:
            continue
        numbers = {comparison.metric: row.mean}
        if row.difference:
            numbers["difference"] = row.difference.mean
        name = f"{row.arm} at {show(row.at)}" if comparison.over else row.arm
        metrics[name] = {key: float(f"{x:.6g}") for key, x in (numbers | row.probes).items()}
    return metrics
