"""Renders what `regsweep compare` found: its table in four forms, its plot and its report."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..analysis.comparison import conclusions, explain_table, rows_by_value
from ..analysis.wording import format_params, format_score
from ..config.section import show
from ..core.errors import InputError
from ..core.files import write_atomically
from ..results import folder
from ..results.comparison import Comparison, Row
from .blocks import Block, Facts, Figure, Gallery, Table, Text, render
from .comparison_plots import plot_differences, plot_features, plot_scores, plot_tuning
from .features import FEATURES_CAPTION
from .reproduce import introduce, show_reproduction
from .tables import to_latex, to_markdown, to_terminal

CSV, MARKDOWN, LATEX, PLOT = (f"comparison.{suffix}" for suffix in ("csv", "md", "tex", "svg"))
_NOTHING = "–"
_TUNING_CAPTION = (
    "Trials that ran to the end. A line that is best at one of its ends may want a wider range."
)


def write_comparison(out: Path, home: Path | None = None) -> None:
    """Writes the tables, the plot and the report of the comparison in `out`."""
    study, comparison = folder.read_study(out), _read_comparison(out)
    table = _tabulate(comparison, _probe_names(comparison))
    n_left, caption = _count_names(comparison), explain_table(comparison)
    folder.write_csv(out / CSV, _list_numbers(comparison))
    write_atomically(out / MARKDOWN, to_markdown(table, n_left, caption))
    write_atomically(
        out / LATEX, to_latex(_tabulate(comparison), n_left, caption)
    )  # a page has no room for probes
    write_atomically(
        out / folder.METRICS,
        json.dumps(_list_metrics(comparison), indent=2, ensure_ascii=False) + "\n",
    )
    scores, tuning, features = (
        plot_scores(comparison),
        plot_tuning(study),
        plot_features(out, study),
    )
    for name, picture in {PLOT: scores, folder.TUNING: tuning, folder.FEATURES: features}.items():
        if picture:
            write_atomically(out / name, f"{picture}\n")
    extras = [
        Gallery(title, caption, [Figure("", picture)], n_columns=1)
        for title, caption, picture in (
            ("Tuning", _TUNING_CAPTION, tuning),
            ("First-layer features", FEATURES_CAPTION, features),
        )
        if picture
    ]
    page = render(
        "comparison.html",
        study=study,
        introduction=introduce(study),
        result=_show_result(comparison),
        plots=[*_show_plots(comparison), *extras],
        settings=[_list_settings(comparison)],
        reproduction=show_reproduction(study, folder.read_provenance(out)),
    )
    write_atomically(out / folder.REPORT, page)


def comparison_lines(comparison: Comparison) -> list[str]:
    """Returns the table for the terminal, and a line on how to read it."""
    return [
        *to_terminal(_tabulate(comparison), _count_names(comparison)),
        explain_table(comparison),
    ]


def _read_comparison(out: Path) -> Comparison:
    try:
        return Comparison.model_validate_json((out / folder.SUMMARY).read_bytes())
    except (OSError, ValidationError):
        raise InputError(
            f"{out / folder.SUMMARY} is missing or damaged; run regsweep compare again"
        ) from None


def _count_names(comparison: Comparison) -> int:
    return 2 if comparison.over else 1


def _probe_names(comparison: Comparison) -> list[str]:
    return list(dict.fromkeys(name for row in comparison.rows for name in row.probes))


def _list_numbers(comparison: Comparison) -> list[list[Any]]:
    probes, over = _probe_names(comparison), [comparison.over] if comparison.over else []
    tuned = sorted({key for row in comparison.rows for key in row.tuned})
    differences = ["difference", "difference_low", "difference_high"]
    rows: list[list[Any]] = [
        [
            "arm",
            *over,
            "trials",
            "n",
            "mean",
            "spread",
            "low",
            "high",
            *differences,
            "verdict",
            *probes,
            *tuned,
        ]
    ]
    for row in comparison.rows:
        names = [row.arm, *(row.at for _ in over)]
        gap = [getattr(row.difference, name, None) for name in ("mean", "low", "high")]
        scores = [row.n_trials, row.n, row.mean, row.spread, row.low, row.high]
        rows.append(
            [
                *names,
                *scores,
                *gap,
                row.verdict,
                *map(row.probes.get, probes),
                *map(row.tuned.get, tuned),
            ]
        )
    return rows


def _list_metrics(comparison: Comparison) -> dict[str, dict[str, float]]:
    """DVC shows the numbers of nested mappings, but not those in the lists of summary.json."""
    metrics = {}
    for row in (row for row in comparison.rows if row.mean is not None):
        numbers = {
            comparison.metric: row.mean,
            "difference": row.difference and row.difference.mean,
            **row.probes,
        }
        metrics[_name_row(comparison, row)] = {
            name: float(f"{x:.6g}") for name, x in numbers.items() if x is not None
        }
    return metrics


def _name_row(comparison: Comparison, row: Row) -> str:
    return f"{row.arm} at {show(row.at)}" if comparison.over else row.arm


def _tabulate(comparison: Comparison, probes: Sequence[str] = ()) -> list[list[str]]:
    over = [comparison.over] if comparison.over else []
    table = [
        [
            "arm",
            *over,
            comparison.metric,
            "spread",
            "n",
            "difference",
            "interval",
            "verdict",
            *probes,
        ]
    ]
    # All scores get the decimals that give the smallest four digits, so that the columns line up.
    smallest = min((abs(row.mean) for row in comparison.rows if row.mean), default=1)
    style = f",.{min(max(3 - math.floor(math.log10(smallest)), 0), 8)}f"
    for row in (row for rows in rows_by_value(comparison) for row in rows):
        gap = [_NOTHING, _NOTHING]
        if difference := row.difference:
            gap = [
                f"{difference.mean:+{style}}",
                f"{difference.low:+{style}} to {difference.high:+{style}}",
            ]
        role = "reference" if row.arm == comparison.reference else row.verdict or _NOTHING
        scores = [
            *(_NOTHING if x is None else format(x, style) for x in (row.mean, row.spread)),
            str(row.n),
        ]
        names, measured = (
            [row.arm, *(show(row.at) for _ in over)],
            [_short(row.probes.get(name)) for name in probes],
        )
        table.append([*names, *scores, *gap, "failed" if row.mean is None else role, *measured])
    return table


def _short(value: float | None) -> str:
    return _NOTHING if value is None else format_score(float(f"{value:.3g}"))


def _show_result(comparison: Comparison) -> list[Block]:
    groups = rows_by_value(comparison)
    blocks: list[Block] = [Text(text, is_lead=True) for text in conclusions(comparison)]
    for rows in groups:
        part = comparison.model_copy(update={"rows": rows, "over": None})
        header, *body = _tabulate(part, _probe_names(comparison))
        title = f"{comparison.over}={show(rows[0].at)}" if comparison.over else ""
        blocks.append(
            Table(title, header, body, explain_table(comparison) if rows is groups[-1] else "")
        )
    return blocks


def _show_plots(comparison: Comparison) -> list[Block]:
    scores = Figure("Test scores", plot_scores(comparison), "with 95% intervals")
    caption = (
        "A score's interval includes the luck of the test rows, which all arms share. "
        "So judge arms by their paired differences, not by whether those intervals overlap."
    )
    differences = []
    for rows in rows_by_value(comparison):
        note = (
            f"at {comparison.over}={show(rows[0].at)}"
            if comparison.over
            else "green is better, red worse"
        )
        differences.append(Figure("Paired differences", plot_differences(comparison, rows), note))
    if comparison.over:
        return [
            Gallery("", caption, [scores], n_columns=1),
            Gallery("", "Green is better, red worse.", differences),
        ]
    return [Gallery("", caption, [scores, *differences])]


def _list_settings(comparison: Comparison) -> Facts:
    items = {}
    for row in (row for row in comparison.rows if not row.of):
        items[_name_row(comparison, row)] = (
            format_params(row.best.params) if row.best else "no trial came through"
        )
    return Facts(items)
