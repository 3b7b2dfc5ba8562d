"""The plots of a comparison."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from markupsafe import Markup

from ..config.section import show
from ..results.comparison import Comparison, Row
from .axes import Axis, Place, span_of
from .charts import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, SKY, Chart, Style

_VERDICT_COLOURS = {"better": GREEN, "unclear": GREY, "worse": RED, None: INK}
_ARM_COLOURS = (INK, ORANGE, BLUE, GREEN, PURPLE, SKY, RED, GREY)
_ROW_HEIGHT = 26


def plot_scores(comparison: Comparison) -> Markup:
    """Returns each arm's test score with its interval, as lines against the varied key if there is one."""
    direction = "higher" if comparison.higher_is_better else "lower"
    label = f"test {comparison.metric}, {direction} is better"
    ends = [end for row in comparison.rows for end in _interval_of(row) or ()]
    if comparison.over:
        return _plot_lines(comparison, comparison.over, label, ends)
    chart = _open_rows(label, Axis(label, span_of(ends)), comparison.rows)
    for row in comparison.rows:
        if interval := _interval_of(row):
            chart.interval(row.arm, interval, INK if row.arm == comparison.reference else BLUE)
    return chart.svg()


def plot_differences(comparison: Comparison, rows: Sequence[Row]) -> Markup:
    """Returns the paired differences of the rows that share one value of the varied key."""
    differences = [row.difference for row in rows if row.difference]
    span = span_of([0, *(end for difference in differences for end in (difference.low, difference.high))])
    label = f"arm − {comparison.reference}; {'right' if comparison.higher_is_better else 'left'} of 0 is better"
    chart = _open_rows("Paired differences", Axis(label, span), rows)
    chart.mark(0)
    for row in rows:
        if difference := row.difference:
            chart.interval(row.arm, (difference.low, difference.mean, difference.high), _VERDICT_COLOURS[row.verdict])
    return chart.svg()


def _open_rows(title: str, x: Axis, rows: Sequence[Row]) -> Chart:
    y = Axis(before=tuple(row.arm for row in reversed(rows)))
    return Chart(title, x, y, (490, 50 + _ROW_HEIGHT * len(rows)))


def _interval_of(row: Row) -> tuple[float, float, float] | None:
    if row.mean is None:
        return None
    return (row.mean,) * 3 if row.low is None or row.high is None else (row.low, row.mean, row.high)


def _plot_lines(comparison: Comparison, key: str, label: str, ends: list[float]) -> Markup:
    values = [row.at for row in comparison.rows]
    is_numeric = all(type(value) in (int, float) for value in values)
    x = Axis(key, before=tuple(dict.fromkeys(map(show, values))))
    if is_numeric:
        x = Axis(key, span_of(values, _is_wide(values)), _is_wide(values), all(type(at) is int for at in values))
    arms = zip(dict.fromkeys(row.arm for row in comparison.rows), itertools.cycle(_ARM_COLOURS), strict=False)
    styles = [
        Style(arm, colour, "line" if index < len(_ARM_COLOURS) else "dashes")
        for index, (arm, colour) in enumerate(arms)
    ]
    y = Axis(label, span_of(ends, _is_wide(ends)), _is_wide(ends))
    chart = Chart(label, x, y, (900, max(380, 60 + 20 * len(styles))), styles)
    for index, style in enumerate(styles):
        own = [(row.at, _interval_of(row)) for row in comparison.rows if row.arm == style.label]
        points: list[tuple[Place, tuple[float, float, float]]] = [
            (at if is_numeric else show(at), interval) for at, interval in own if interval
        ]
        points = sorted(points) if is_numeric else points
        # Arms stand side by side, so that their intervals do not hide each other.
        shifts = [(index - (len(styles) - 1) / 2) * min(4, 40 / len(styles))] * max(2, len(points))
        for at, (low, _, high) in points:
            chart.draw([(at, low), (at, high)], replace(style, shape="line", opacity=0.4), shifts)
        for look in (style, replace(style, shape="dot")):
            chart.draw([(at, mean) for at, (_, mean, _) in points], look, shifts)
    return chart.svg()


def _is_wide(values: Sequence[float]) -> bool:
    return min(values, default=0) > 0 and max(values) >= 10 * min(values)
