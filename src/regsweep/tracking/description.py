"""The parent run's description, in Markdown."""

import re

from ..results.study import Study
from ..results.wording import format_params, rule_sentence, verdict_sentence


def describe(study: Study) -> str:
    summary = study.summary
    if not study.runs:
        return "Not finished. If it has stopped, the same command resumes it."
    if summary is None:
        return _describe_comparison(study)
    paragraphs = [
        f"**{as_markdown(verdict_sentence(summary))}**",
        as_markdown(f"Winner, trial {summary.best.trial}: {format_params(summary.best.params)}".rstrip(": ")),
        *([as_markdown(rule_sentence(summary.rule))] if summary.rule else []),
        "For the full account, open report.html under Artifacts.",
    ]
    return "\n\n".join(paragraphs)


def _describe_comparison(study: Study) -> str:
    arms = ", ".join(dict.fromkeys(run.arm for run in study.runs))
    return as_markdown(f"A comparison of {arms}. Its table is under Artifacts.")


def as_markdown(text: str) -> str:
    """Keeps a text, which may hold the user's names, from being read as markup."""
    plain = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(r"[\\`*_\[\]~|]", lambda match: f"&#{ord(match[0])};", plain)
