"""Builds report.html from a results folder alone: one file, with no script and nothing to fetch."""

from pathlib import Path

from ..analysis.audit import audit
from ..analysis.evidence import Evidence
from ..core.files import write_atomically
from ..results import folder
from .blocks import render
from .comparison import write_comparison
from .diagnosis import diagnose
from .effects import show_effects
from .predictions import show_predictions
from .reproduce import introduce, show_reproduction
from .rule import show_rule
from .verdict import open_report
from .weights import show_weights


def write_report(out: Path, home: Path | None = None) -> Path:
    """Writes the report of the study in `out`, and returns its path.

    Args:
        home: Where the folder will lie, if it is yet to be moved there.
    """
    study = folder.read_study(out)
    if study.command == "compare":
        write_comparison(out, home)
    else:
        write_atomically(out / folder.REPORT, _render_sweep(Evidence.gather(out, study)))
    return out / folder.REPORT


def _render_sweep(evidence: Evidence) -> bytes:
    findings, passed = audit(evidence)
    return render(
        "sweep.html",
        study=evidence.study,
        introduction=introduce(evidence.study),
        opening=open_report(evidence),
        diagnosis=diagnose(evidence),
        effects=show_effects(evidence),
        rule=show_rule(evidence),
        findings=findings,
        passed=passed,
        subject=evidence.winner.name,
        inside=show_weights(evidence) + show_predictions(evidence),
        reproduction=show_reproduction(evidence.study, evidence.provenance),
    )
