"""The closing summary of a sweep."""

from pathlib import Path

from ..analysis.audit import audit_lines
from ..analysis.wording import (
    format_params,
    format_score,
    metric_label,
    rule_sentence,
    verdict_sentence,
)
from ..results import folder
from ..results.study import Study
from ..study.session import Request
from ..tracking.ui import ui_hint


def print_summary(study: Study, out: Path, request: Request) -> None:
    summary, say = study.summary, request.terminal.say
    assert summary is not None
    best, exported = summary.best, summary.exported
    scores = ", ".join(
        f"{metric_label(name)} {format_score(value)}" for name, value in exported.test.items()
    )
    say("")
    if study.command == "train":
        say(
            f"Validation {metric_label(summary.metric)} {format_score(best.validation)}",
            style="bold",
        )
    else:
        say(f"Trials: {', '.join(f'{count} {state}' for state, count in summary.trials.items())}")
        if summary.stopped_at:
            say(f"search.timeout ended the search after {sum(summary.stopped_at.values())} trials.")
        say(f"Winner, trial {best.trial}: {format_params(best.params)}")
        say(verdict_sentence(summary), style="bold")
        say(*([rule_sentence(summary.rule)] if summary.rule else []), *audit_lines(out))
    networks = (
        f"the ensemble of {exported.n_networks} networks"
        if exported.n_networks > 1
        else "one network"
    )
    say(f"Exported: {networks} from the {exported.arm} arm; test {scores}")
    print_whereabouts(out, request)


def print_whereabouts(out: Path, request: Request) -> None:
    request.terminal.say(f"Files: {out}/ (start with {folder.REPORT})")
    if request.config.tracking.enabled:
        request.terminal.say(f"MLflow: {ui_hint(request.config.tracking)}")
