"""The parent run's description, in Markdown."""

import re

from ..analysis.wording import format_params, format_score, rule_sentence, verdict_sentence
from ..config.section import show
from ..results.comparison import Comparison
from ..results.study import Study


def describe(study: Study) -> str:
    summary = study.summary
    if study.comparison:
        return _describe_comparison(study.comparison)
    if summary is None:
        return "Not finished. If it has stopped, the same command resumes it."
    winner = f"Winner, trial {summary.best.trial}: {format_params(summary.best.params)}"
    paragraphs = [
        f"**{as_markdown(verdict_sentence(summary))}**",
        as_markdown(winner.rstrip(": ")),
    ]
    if summary.rule:
        paragraphs.append(as_markdown(rule_sentence(summary.rule)))
    paragraphs.append("The full account is report.html, under Artifacts.")
    return "\n\n".join(paragraphs)


def describe_model(study: Study) -> str:
    return describe(study)


def _describe_comparison(comparison: Comparison) -> str:
    heading = f"Test {comparison.metric}, and how each arm fared against {comparison.reference}:"
    lines = [as_markdown(heading), ""]
    for row in comparison.rows:
        where = f" at {comparison.over}={show(row.at)}" if comparison.over else ""
        score = "no trial succeeded" if row.mean is None else format_score(row.mean)
        verdict = f", {row.verdict}" if row.verdict else ""
        lines.append("- " + as_markdown(f"{row.arm}{where}: {score}{verdict}"))
    return "\n".join([*lines, "", "The full table is report.html, under Artifacts."])


def as_markdown(text: str) -> str:
    """Keeps a text, which may hold the user's names, from being read as markup."""
    plain = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(r"[\\`*_\[\]~|]", lambda match: f"&#{ord(match[0])};", plain)
