"""The descriptions of the parent run and of the logged model, in Markdown.

The UI shows about three lines of a run's description until it is asked for more, so the answer
comes first.
"""

import re
from collections.abc import Sequence

from ..analysis.answer import answer_for
from ..analysis.comparison import conclusions, name_row, rows_by_value, spell_verdict
from ..analysis.wording import count, format_score, metric_label, rule_sentence
from ..results.comparison import Comparison
from ..results.study import Study

_ONWARD = "The full account is report.html, under Artifacts."


def answer_tags(study: Study) -> dict[str, str | None]:
    """Returns the answer in a sentence, and the recommended settings as overrides."""
    if study.summary:
        answer = answer_for(study)
        return {"answer": answer.headline, "winner": answer.overrides or None}
    sentences = conclusions(study.comparison) if study.comparison else []
    return {"answer": sentences[0] if sentences else None, "winner": None}


def describe(study: Study) -> str:
    if study.comparison:
        return _describe_comparison(study.comparison)
    if study.summary is None:
        return "Not finished. If it has stopped, the same command resumes it."
    answer = answer_for(study)
    paragraphs = [f"**{as_markdown(answer.headline)}**", as_markdown(" ".join(answer.sentences))]
    if answer.effect_rows:
        heading = ["regulariser", "strength", "verdict", "effect"]
        paragraphs += [as_markdown(answer.effects_title), _table(heading, answer.effect_rows)]
    if answer.overrides:
        paragraphs.append(as_markdown(f"As overrides: {answer.overrides}"))
    if study.summary.rule:
        paragraphs.append(as_markdown(rule_sentence(study.summary.rule)))
    return "\n\n".join([*paragraphs, _ONWARD])


def describe_model(study: Study) -> str:
    assert study.summary
    exported = study.summary.exported
    answer = answer_for(study)
    networks = count(exported.n_networks, "network")
    if exported.n_networks > 1:
        networks = f"the mean prediction of {networks}"
    score = format_score(exported.test[study.summary.metric])
    what = (
        f"This is {networks}, trained on {study.data.name} with the recommended settings. "
        f"Its test {metric_label(study.summary.metric)} is {score}."
    )
    paragraphs = [what, f"The study's answer: {answer.headline} {' '.join(answer.sentences)}"]
    return "\n\n".join(map(as_markdown, paragraphs))


def _describe_comparison(comparison: Comparison) -> str:
    rows = []
    for group in rows_by_value(comparison):
        for row in group:
            score = "no trial succeeded" if row.mean is None else format_score(row.mean)
            rows.append([name_row(comparison, row), score, spell_verdict(comparison, row)])
    paragraphs = [as_markdown(sentence) for sentence in conclusions(comparison)]
    if paragraphs:
        paragraphs[0] = f"**{paragraphs[0]}**"
    table = _table(["arm", f"test {metric_label(comparison.metric)}", "verdict"], rows)
    return "\n\n".join([*paragraphs, table, _ONWARD])


def _table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        # The UI leaves no space between columns.
        return "|" + "".join(f" {as_markdown(cell)}&emsp; |" for cell in cells)

    rule = "|" + " :-- |" * len(heading)
    return "\n".join([line(heading), rule, *map(line, rows)])


def as_markdown(text: str) -> str:
    """Keeps a text, which may hold the user's names, from being read as markup."""
    plain = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(r"[\\`*_\[\]~|]", lambda match: f"&#{ord(match[0])};", plain)
