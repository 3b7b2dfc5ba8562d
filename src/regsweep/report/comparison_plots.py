"""The plots of a comparison."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from markupsafe import Markup

from ..analysis.comparison import rows_by_value
from ..analysis.weights import read_layers
from ..analysis.wording import metric_label
from ..config.section import show
from ..results.comparison import Comparison, Row
from ..results.scores import Difference
from ..results.study import Study
from .axes import Axis, Place, span_of
from .blocks import as_png_address
from .charts import WIDTH, Chart, draw_sheets
from .features import draw_features
from .svg import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, SKY, Style

_VERDICT_COLOURS = {"better": GREEN, "unclear": GREY, "same": GREY, "worse": RED, None: INK}
_ARM_COLOURS = (INK, ORANGE, BLUE, GREEN, PURPLE, SKY, RED, GREY)
_ROW_HEIGHT = 26
_SHOWN_SHARE = 0.7


def plot_scores(comparison: Comparison, *, for_file: bool = False) -> Markup:
    """Returns each arm's test score with its interval, as lines against any varied key."""
    direction = "higher" if comparison.higher_is_better else "lower"
    label = f"test {metric_label(comparison.metric)}, {direction} is better"
    ends = [end for row in comparison.rows for end in _interval_of(row) or ()]
    if comparison.over:
        return _plot_lines(comparison, comparison.over, _axis_for(label, ends), for_file=for_file)
    (ranked,) = rows_by_value(comparison)
    chart = _open_rows(label, Axis(label, span_of(ends)), [row.arm for row in ranked])
    for row in comparison.rows:
        interval = _interval_of(row)
        if interval:
            chart.interval(row.arm, interval, INK if row.arm == comparison.reference else BLUE)
    return chart.svg()


def plot_differences(comparison: Comparison, rows: Sequence[Row]) -> Markup:
    """Returns the paired differences of the rows that share one value of the varied key."""
    named = [(row.arm, row.difference, row.verdict) for row in rows]
    return _plot_intervals(named, comparison.reference, comparison)


def plot_across(comparison: Comparison) -> Markup:
    """Returns one arm's differences between the values of the varied key."""
    named = [(show(row.at), row.across, row.verdict_across) for row in comparison.rows]
    return _plot_intervals(named, named[0][0], comparison)


def _plot_intervals(
    rows: Sequence[tuple[str, Difference | None, str | None]],
    reference: str,
    comparison: Comparison,
) -> Markup:
    ends = [end for _, gap, _ in rows if gap for end in (gap.low, gap.high)]
    good_side = "right" if comparison.higher_is_better else "left"
    x = Axis(f"minus “{reference}”; {good_side} is better", span_of([0, *ends]))
    chart = _open_rows("Paired differences", x, [name for name, _, _ in rows])
    chart.mark(0)
    for name, gap, verdict in rows:
        if gap:
            chart.interval(name, (gap.low, gap.mean, gap.high), _VERDICT_COLOURS[verdict])
    return chart.svg()


def _open_rows(title: str, x: Axis, names: Sequence[str]) -> Chart:
    y = Axis(before=tuple(reversed(names)))
    return Chart(title, x, y, (WIDTH, 50 + _ROW_HEIGHT * len(names)))


def _interval_of(row: Row) -> tuple[float, float, float] | None:
    if row.mean is None:
        return None
    if row.low is None or row.high is None:
        return row.mean, row.mean, row.mean
    return row.low, row.mean, row.high


def _plot_lines(comparison: Comparison, key: str, y: Axis, *, for_file: bool) -> Markup:
    values = [row.at for row in comparison.rows]
    is_numeric = _are_numbers(values)
    x = Axis(key, before=tuple(dict.fromkeys(map(show, values))))
    if is_numeric:
        x = replace(_axis_for(key, values), whole=all(type(at) is int for at in values))
    styles = style_arms(comparison.rows)
    chart = _open_lines(x, y, styles, for_file=for_file)
    for index, style in enumerate(styles):
        of_arm = [(row.at, _interval_of(row)) for row in comparison.rows if row.arm == style.label]
        points: list[tuple[Place, tuple[float, float, float]]] = [
            (at if is_numeric else show(at), interval) for at, interval in of_arm if interval
        ]
        if is_numeric:
            points.sort()
        # Arms stand side by side, so that their intervals do not hide each other.
        shifts = [(index - (len(styles) - 1) / 2) * min(4, 40 / len(styles))] * max(2, len(points))
        for at, (low, _, high) in points:
            chart.draw([(at, low), (at, high)], replace(style, shape="line", opacity=0.4), shifts)
        for look in (style, replace(style, shape="dot")):
            chart.draw([(at, mean) for at, (_, mean, _) in points], look, shifts)
    return chart.svg()


def plot_tuning(study: Study, *, for_file: bool = False) -> Markup | None:
    """Returns each arm's validation score against the searched key, if that is one number."""
    rows = study.comparison.rows if study.comparison else []
    keys = {key for row in rows for key in row.tuned}
    if len(keys) != 1:
        return None
    (key,) = keys
    arms = [row.arm for row in rows if row.tuned]
    trials = [run for run in study.runs if run.kind == "trial" and run.arm in arms]
    complete = [trial for trial in trials if trial.state == "complete" and key in trial.params]
    points = [(trial.arm, trial.params[key], trial.value or 0) for trial in complete]
    values = [at for _, at, _ in points]
    if not points or not _are_numbers(values):
        return None
    # A rate that is far too high scores like chance, and would flatten the rest.
    ranked = sorted((score for _, _, score in points), key=study.objective.loss)
    shown = ranked[: math.ceil(_SHOWN_SHARE * len(points))]
    styles = style_arms([row for row in rows if row.tuned])
    y = Axis(f"validation {metric_label(study.objective.name)}", span_of(shown))
    chart = _open_lines(_axis_for(key, values), y, styles, for_file=for_file)
    for style in styles:
        line = sorted((at, score) for arm, at, score in points if arm == style.label)
        chart.draw(line, style)
        chart.draw([point for point in line if point[1] in shown], replace(style, shape="dot"))
    return chart.svg()


def picture_features(out: Path, study: Study) -> dict[str, np.ndarray]:
    """Returns what the first layer of one network of each arm looks for, if it reads images."""
    if not study.comparison or not study.runs:
        return {}
    runs = {run.name: run for run in study.runs}
    sheets = {}
    for row in study.comparison.rows:
        if row.of or not row.best:
            continue
        sheet = draw_features(study, read_layers(out, runs[row.best.runs[0]]))
        if sheet is not None:
            sheets[row.arm] = sheet
    return sheets


def plot_features(sheets: Mapping[str, np.ndarray]) -> Markup | None:
    pictures = {arm: (as_png_address(sheet), sheet.shape[:2]) for arm, sheet in sheets.items()}
    return draw_sheets("First-layer features", pictures) if pictures else None


def style_arms(rows: Sequence[Row]) -> list[Style]:
    styles = []
    for index, arm in enumerate(dict.fromkeys(row.arm for row in rows)):
        n_rounds, place = divmod(index, len(_ARM_COLOURS))
        styles.append(Style(arm, _ARM_COLOURS[place], "dashes" if n_rounds else "line"))
    return styles


def _open_lines(x: Axis, y: Axis, styles: Sequence[Style], *, for_file: bool) -> Chart:
    """In a file the chart has its own legend. In the report the page gives it."""
    if not for_file:
        return Chart(y.label, x, y, (WIDTH, 280))
    return Chart(y.label, x, y, (900, max(380, 60 + 20 * len(styles))), styles)


def _are_numbers(values: Sequence[object]) -> bool:
    return all(type(value) in (int, float) for value in values)


def _axis_for(label: str, values: Sequence[float]) -> Axis:
    is_wide = min(values, default=0) > 0 and max(values) >= 10 * min(values)
    return Axis(label, span_of(values, is_wide), log=is_wide)
