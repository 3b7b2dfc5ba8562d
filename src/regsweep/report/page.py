"""Builds report.html from a results folder alone: one file, with no script and nothing to fetch."""

from pathlib import Path

from ..analysis.answer import give_answer
from ..analysis.audit import audit
from ..analysis.evidence import Evidence
from ..core.files import write_atomically
from ..results import folder
from .blocks import render
from .comparison import write_comparison
from .diagnosis import diagnose
from .effects import chart_effects
from .predictions import show_predictions
from .reproduce import introduce, show_reproduction
from .rule import show_rule
from .search import show_search
from .sides import compare_sides
from .weights import show_weights


def write_report(out: Path, home: Path | None = None) -> Path:
    """Writes the report of the study in `out`, and returns its path.

    Args:
        home: Where the folder will lie, if it is yet to be moved there. Commands name that place.
    """
    study = folder.read_study(out)
    if study.command == "compare":
        write_comparison(out, home)
    else:
        home = (home or out).absolute()
        evidence = Evidence(study, folder.read_provenance(out), home, folder.read_format(out))
        write_atomically(out / folder.REPORT, _render_sweep(evidence, out))
    return out / folder.REPORT


def _render_sweep(evidence: Evidence, out: Path) -> bytes:
    study = evidence.study
    answer = give_answer(evidence)
    findings, passed = audit(evidence)
    return render(
        "sweep.html",
        study=study,
        introduction=introduce(study),
        answer=answer,
        effects=chart_effects(answer, higher_is_better=study.objective.higher_is_better),
        first_command=dict(answer.commands[:1]),
        other_commands=dict(answer.commands[1:]),
        sides=compare_sides(evidence),
        diagnosis=diagnose(evidence),
        findings=findings,
        passed=passed,
        search=show_search(evidence),
        rule=show_rule(evidence),
        inside=show_weights(evidence, out) + show_predictions(evidence, out),
        reproduction=show_reproduction(study, evidence.provenance, evidence.home),
    )
