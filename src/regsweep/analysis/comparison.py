"""What a comparison shows: the order of its arms, the best of them, and its conclusions."""

import math
from collections.abc import Sequence
from typing import Any

from ..config.section import show
from ..results.comparison import Comparison, Row
from .settings import name_of
from .wording import join_words, metric_label


def rows_by_value(comparison: Comparison) -> list[list[Row]]:
    """Groups the rows that share a value of the varied key, each group best first."""
    groups: dict[str, list[Row]] = {}
    for row in comparison.rows:
        groups.setdefault(show(row.at), []).append(row)
    return [_rank(comparison, rows) for rows in groups.values()]


def _rank(comparison: Comparison, rows: Sequence[Row]) -> list[Row]:
    """Goes by validation. An arm that tests another's networks has that score, so it follows it."""
    sign = -1 if comparison.higher_is_better else 1
    return sorted(rows, key=lambda row: sign * row.best.validation if row.best else math.inf)


def find_best(comparison: Comparison, rows: Sequence[Row] | None = None) -> Row | None:
    """Returns the best on validation of some rows, or of all.

    An arm with a regulariser that did nothing is not what its name says, so it comes last.
    """
    ranked = _rank(comparison, comparison.rows if rows is None else rows)
    trained = [row for row in ranked if row.best and not row.of]
    return min(trained, key=lambda row: bool(row.idle), default=None)


def best_settings(comparison: Comparison) -> dict[str, Any] | None:
    """Returns what sets the best row apart from the study's config, if that is known."""
    best = find_best(comparison)
    if best is None or best.best is None:
        return None
    is_first_value = best.at == comparison.rows[0].at
    return best.changes | best.best.params if is_first_value or best.changes else None


def compares_values(comparison: Comparison) -> bool:
    """Says whether there is one arm, so that the rows differ in the varied key alone."""
    return bool(comparison.over) and len({row.arm for row in comparison.rows}) == 1


def name_row(comparison: Comparison, row: Row) -> str:
    if compares_values(comparison):
        return f"{comparison.over}={show(row.at)}"
    return f"{row.arm} at {show(row.at)}" if comparison.over else row.arm


def spell_verdict(comparison: Comparison, row: Row) -> str:
    if row.mean is None:
        return "failed"
    if compares_values(comparison):
        return "reference" if row.at == comparison.rows[0].at else row.verdict_across or "–"
    if row.arm == comparison.reference:
        return "reference"
    return row.verdict or (f"{_name_idle(row)} idle" if row.idle else "–")


def _name_idle(row: Row) -> str:
    return join_words([name_of(key) for key in row.idle])


def conclusions(comparison: Comparison) -> list[str]:
    """Names the best arm, and then says what the test rows bear out."""
    sentences = []
    best = find_best(comparison)
    if best and len(comparison.rows) > 1:
        sentences.append(f"Best on the validation rows: “{name_row(comparison, best)}”.")
    if compares_values(comparison):
        return [*sentences, _conclude_on_values(comparison)]
    for rows in rows_by_value(comparison):
        verdicts = [(row.arm, row.verdict) for row in rows if row.verdict]
        text = " ".join([_sum_up("arm", verdicts, comparison.reference), *_withhold_credit(rows)])
        sentences.append(
            f"At {comparison.over}={show(rows[0].at)}: {text}" if comparison.over else text
        )
    return sentences


def _conclude_on_values(comparison: Comparison) -> str:
    ranked = _rank(comparison, comparison.rows)
    verdicts = [(show(row.at), row.verdict_across) for row in ranked if row.verdict_across]
    if not verdicts:
        return "The values have no scores on the same test rows, so no difference is given."
    return _sum_up("value", verdicts, name_row(comparison, comparison.rows[0]))


def _sum_up(noun: str, verdicts: Sequence[tuple[str, str]], reference: str) -> str:
    def named(wanted: str) -> str:
        return ", ".join(name for name, verdict in verdicts if verdict == wanted)

    if named("better"):
        text = f"Better than “{reference}” on the test rows: {named('better')}."
    elif verdicts:
        text = f"No {noun} is clearly better than “{reference}” on the test rows."
    else:
        text = f"Nothing could be set against “{reference}”."
    if named("worse"):
        text += f" Worse: {named('worse')}."
    if named("same"):
        text += f" Exactly the same: {named('same')}."
    return text


def _withhold_credit(rows: Sequence[Row]) -> list[str]:
    sentences = []
    for row in rows:
        if row.idle:
            sentences.append(f"In “{row.arm}”, {_name_idle(row)} never bound, so it did nothing.")
        elif row.verdict == "better" and row.no_better_than:
            sentences.append(f"“{row.arm}” is not clearly better than “{row.no_better_than}”.")
    return sentences


def explain_table(comparison: Comparison) -> str:
    direction = "higher" if comparison.higher_is_better else "lower"
    sentences = [
        f"Mean {metric_label(comparison.metric)} over n fresh seeds ({direction} is better); "
        "spread is the test score's standard deviation. * marks the best on the validation rows."
    ]
    if any(row.n == 1 for row in comparison.rows):
        sentences.append("An ensemble counts as one.")
    if any(row.difference for row in comparison.rows):
        sentences.append(_explain_level(comparison.reference, comparison.level))
    elif compares_values(comparison):
        sentences.append(explain_across(comparison))
    if comparison.stopped_at:
        sentences.append("search.timeout ended the search.")
    return " ".join(sentences).strip()


def explain_across(comparison: Comparison) -> str:
    if comparison.level_across is None:
        return ""
    first = f"{comparison.over}={show(comparison.rows[0].at)}"
    return _explain_level(first, comparison.level_across)


def _explain_level(reference: str, level: float) -> str:
    return (
        f"Test differences from {reference} are paired; each interval has "
        f"{100 * level:.4g}% confidence, so that all hold together with 95%."
    )
