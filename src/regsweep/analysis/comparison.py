"""What a comparison shows, in words."""

from ..config.section import show
from ..results.comparison import Comparison, Row
from .wording import metric_label


def rows_by_value(comparison: Comparison) -> list[list[Row]]:
    """Groups the rows that share a value of the varied key."""
    groups: dict[str, list[Row]] = {}
    for row in comparison.rows:
        groups.setdefault(show(row.at), []).append(row)
    return list(groups.values())


def conclusions(comparison: Comparison) -> list[str]:
    return [_conclude(comparison, rows) for rows in rows_by_value(comparison)]


def _conclude(comparison: Comparison, rows: list[Row]) -> str:
    sign = -1 if comparison.higher_is_better else 1
    ranked = sorted((row for row in rows if row.verdict), key=lambda row: sign * (row.mean or 0))
    better = [row.arm for row in ranked if row.verdict == "better"]
    worse = [row.arm for row in ranked if row.verdict == "worse"]
    reference = f"“{comparison.reference}”"
    if better:
        text = f"Better than {reference}, best first: {', '.join(better)}."
    elif ranked:
        text = f"No arm is clearly better than {reference}."
    else:
        text = f"Nothing could be set against {reference}."
    if worse:
        text += f" Worse: {', '.join(worse)}."
    return f"At {comparison.over}={show(rows[0].at)}: {text}" if comparison.over else text


def explain_table(comparison: Comparison) -> str:
    direction = "higher" if comparison.higher_is_better else "lower"
    sentences = [
        f"Mean test {metric_label(comparison.metric)} ({direction} is better) "
        "and its standard deviation over n fresh seeds."
    ]
    if any(row.n == 1 for row in comparison.rows):
        sentences.append("An ensemble counts as one.")
    if any(row.difference for row in comparison.rows):
        sentences.append(
            f"Differences from {comparison.reference} are paired; each interval has "
            f"{100 * comparison.level:.4g}% confidence, so that all hold together with 95%."
        )
    if comparison.stopped_at:
        sentences.append("search.timeout ended the search early.")
    return " ".join(sentences)
