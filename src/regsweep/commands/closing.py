"""The closing summary of a sweep or a comparison, which fits one screen."""

from pathlib import Path

from ..analysis.answer import Answer, give_answer
from ..analysis.audit import audit
from ..analysis.comparison import best_settings
from ..analysis.evidence import Evidence
from ..analysis.rule import is_about_rule
from ..analysis.settings import train_command
from ..analysis.wording import describe_export, format_score, metric_label, one_line, rule_sentence
from ..report.comparison import comparison_lines
from ..report.tables import to_terminal
from ..results import folder
from ..results.study import Study
from ..study.session import Request
from ..tracking.ui import ui_hint

_MOST_WARNINGS = 2


def print_summary(study: Study, out: Path, request: Request) -> None:
    evidence = Evidence(study, folder.read_provenance(out), out)
    answer = give_answer(evidence)
    say = request.terminal.say
    say("")
    say(one_line(answer.headline), style="bold")
    say(*map(one_line, answer.sentences))
    if study.command != "train":
        say(*_list_commands(answer), "", *_list_effects(answer))
        if evidence.summary.rule and is_about_rule(evidence.trials, study.config):
            say(rule_sentence(evidence.summary.rule))
        say(*_list_warnings(evidence))
    say(_describe_model(evidence))
    print_whereabouts(out, request)


def print_comparison(study: Study, out: Path, request: Request) -> None:
    assert study.comparison
    request.terminal.say("", *comparison_lines(study.comparison))
    if best_settings(study.comparison) is not None:
        request.terminal.say(f"Train the best: {train_command(study.config, out)}")
    print_whereabouts(out, request)


def print_whereabouts(out: Path, request: Request) -> None:
    request.terminal.say(f"Files: {out}/ (start with {folder.REPORT})")
    if request.config.tracking.enabled:
        request.terminal.say(f"MLflow: {ui_hint(request.config.tracking)}")


def _list_commands(answer: Answer) -> list[str]:
    lines = []
    for title, code in answer.commands:
        lines += [f"{title}:", *(f"  {one_line(line)}" for line in code.splitlines())]
    return lines


def _list_effects(answer: Answer) -> list[str]:
    if not answer.effects:
        return answer.effect_notes
    table = to_terminal(answer.effect_rows, n_left=4)
    return [f"{answer.effects_title}:", *(f"  {line}" for line in table), *answer.effect_notes]


def _list_warnings(evidence: Evidence) -> list[str]:
    findings, _ = audit(evidence)
    warnings = [one_line(f"Audit: {finding}") for finding in findings if finding.is_warning]
    lines = warnings[:_MOST_WARNINGS]
    if len(warnings) > len(lines):
        lines[-1] += f" ({folder.REPORT} has {len(warnings) - len(lines)} more.)"
    return lines


def _describe_model(evidence: Evidence) -> str:
    summary = evidence.summary
    test = summary.exported.test
    names = dict.fromkeys(name for name in (summary.metric, "accuracy") if name in test)
    scores = ", ".join(f"{metric_label(name)} {format_score(test[name])}" for name in names)
    return f"Exported: {describe_export(summary.exported)}; test {scores}"
