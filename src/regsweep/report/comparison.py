"""Writes what `regsweep compare` found: its table in four forms, its plots and its report."""

import json
from pathlib import Path

from pydantic import ValidationError

from ..analysis.comparison import (
    best_settings,
    compares_values,
    conclusions,
    explain_across,
    explain_table,
    find_best,
    name_row,
    rows_by_value,
)
from ..analysis.settings import spell_overrides, train_command
from ..analysis.wording import one_line
from ..config.section import show
from ..core.errors import InputError
from ..core.files import write_atomically
from ..results import folder
from ..results.comparison import Comparison
from ..results.study import Study
from . import comparison_plots as plots
from .blocks import Block, Commands, Facts, Figure, Gallery, Table, Text, embed_image, render
from .comparison_table import (
    count_names,
    list_best,
    list_metrics,
    list_numbers,
    list_probes,
    tabulate,
    tabulate_across,
)
from .features import FEATURES_CAPTION
from .reproduce import introduce, show_reproduction
from .tables import to_latex, to_markdown, to_terminal

CSV = "comparison.csv"
MARKDOWN = "comparison.md"
LATEX = "comparison.tex"
PLOT = "comparison.svg"
_SCORES_CAPTION = (
    "With 95% intervals. These include the luck of the test rows, which all arms share. "
    "So judge arms by their paired differences, not by whether these intervals overlap."
)
_TUNING_CAPTION = (
    "Trials that ran to the end. A line that is best at one of its ends may want a wider range."
)


def write_comparison(out: Path, home: Path | None = None) -> None:
    """Writes all that follows from the records of the comparison in `out`.

    Args:
        home: Where the folder will lie, if it is yet to be moved there. Commands name that place.
    """
    study = folder.read_study(out)
    comparison = _read_comparison(out)
    home = (home or out).absolute()
    _write_tables(out, comparison)
    settings = best_settings(comparison)
    if settings is not None:
        folder.write_best(out / folder.BEST, study, settings)
    sheets = plots.picture_features(out, study)
    pictures = {
        PLOT: plots.plot_scores(comparison, for_file=True),
        folder.TUNING: plots.plot_tuning(study, for_file=True),
        folder.FEATURES: plots.plot_features(sheets),
    }
    for name, picture in pictures.items():
        if picture:
            write_atomically(out / name, f"{picture}\n")
    features = [Figure(arm, embed_image(sheet, arm)) for arm, sheet in sheets.items()]
    page = render(
        "comparison.html",
        study=study,
        introduction=introduce(study),
        conclusions=conclusions(comparison),
        result=[*_show_retraining(study, comparison, home), *_show_tables(comparison)],
        plots=[
            *_show_plots(study, comparison),
            Gallery("First-layer features", FEATURES_CAPTION, features, n_columns=3),
        ],
        settings=_show_settings(study, comparison),
        reproduction=show_reproduction(study, folder.read_provenance(out), home),
    )
    write_atomically(out / folder.REPORT, page)


def comparison_lines(comparison: Comparison) -> list[str]:
    """Returns the conclusions, the table and a line on how to read it, for the terminal."""
    table = to_terminal(tabulate(comparison), count_names(comparison))
    return [
        *map(one_line, conclusions(comparison)),
        "",
        *table,
        one_line(explain_table(comparison)),
    ]


def _read_comparison(out: Path) -> Comparison:
    try:
        return Comparison.model_validate_json((out / folder.SUMMARY).read_bytes())
    except (OSError, ValidationError):
        raise InputError(
            f"{out / folder.SUMMARY} is missing or damaged; run regsweep compare again"
        ) from None


def _write_tables(out: Path, comparison: Comparison) -> None:
    n_left = count_names(comparison)
    caption = explain_table(comparison)
    folder.write_csv(out / CSV, list_numbers(comparison))
    with_probes = tabulate(comparison, list_probes(comparison))
    write_atomically(out / MARKDOWN, to_markdown(with_probes, n_left, caption))
    # A printed page has no room for the probes.
    write_atomically(out / LATEX, to_latex(tabulate(comparison), n_left, caption))
    metrics = json.dumps(list_metrics(comparison), indent=2, ensure_ascii=False)
    write_atomically(out / folder.METRICS, f"{metrics}\n")


def _show_retraining(study: Study, comparison: Comparison, home: Path) -> list[Block]:
    best = find_best(comparison)
    if best is None or best_settings(comparison) is None:
        return []
    return [Commands({f"Train “{name_row(comparison, best)}”": train_command(study.config, home)})]


def _show_tables(comparison: Comparison) -> list[Block]:
    header, *body = tabulate(comparison)
    rows = [row for rows in rows_by_value(comparison) for row in rows]
    best = list_best(comparison)
    marked = [index for index, row in enumerate(rows) if row in best]
    blocks: list[Block] = [Table("Scores", header, body, explain_table(comparison), marked)]
    header, *body = tabulate_across(comparison)
    if body and not compares_values(comparison):
        title = f"Between the values of {comparison.over}"
        blocks.append(Table(title, header, body, explain_across(comparison)))
    return blocks


def _show_plots(study: Study, comparison: Comparison) -> list[Block]:
    figures = []
    if compares_values(comparison):
        if comparison.level_across:
            figures.append(Figure("Paired differences", plots.plot_across(comparison)))
    elif any(row.difference for row in comparison.rows):
        for rows in rows_by_value(comparison):
            note = f"at {comparison.over}={show(rows[0].at)}" if comparison.over else ""
            picture = plots.plot_differences(comparison, rows)
            figures.append(Figure("Paired differences", picture, note))
    legend = plots.style_arms(comparison.rows) if comparison.over else []
    scores = [Figure("", plots.plot_scores(comparison))]
    blocks: list[Block] = [
        Gallery("", "Green is better, red worse.", figures),
        Gallery("Test scores", _SCORES_CAPTION, scores, legend),
    ]
    tuning = plots.plot_tuning(study)
    if tuning:
        legend = plots.style_arms([row for row in comparison.rows if row.tuned])
        blocks.append(Gallery("Tuning", _TUNING_CAPTION, [Figure("", tuning)], legend))
    return blocks


def _show_settings(study: Study, comparison: Comparison) -> list[Block]:
    rows = [row for rows in rows_by_value(comparison) for row in rows]
    items = {}
    for row in rows:
        if row.of:
            continue
        if row.best:
            values = {comparison.over: row.at} if comparison.over else {}
            settings = spell_overrides(study.config, values | row.best.params) or "the defaults"
        else:
            settings = "no trial came through"
        items[name_row(comparison, row)] = settings
    blocks: list[Block] = [Text("As regsweep train takes them."), Facts(items)]
    probes = list_probes(comparison)
    if probes:
        n_names = count_names(comparison)
        table = tabulate(comparison, probes)
        header, *body = [cells[:n_names] + cells[-len(probes) :] for cells in table]
        blocks.append(Table("Inside the networks", header, body))
    return blocks
