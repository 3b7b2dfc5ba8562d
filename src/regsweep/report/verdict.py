"""The top of the report: what won, by how much, and with which settings."""

from dataclasses import dataclass

from markupsafe import Markup

from ..analysis.evidence import Evidence, Side, spell
from ..analysis.wording import count, format_score, metric_label, verdict_sentence
from ..config import OFF
from ..config.catalogue import regulariser_of
from ..config.keys import lookup
from .axes import Axis, span_of
from .blocks import Table
from .charts import Chart
from .svg import BLUE, GREY


@dataclass(frozen=True)
class Opening:
    """`tone` is the verdict, or "none"."""

    tone: str
    headline: str
    sentence: str
    interval: Markup | None
    scores: Table
    settings: Table


def open_report(evidence: Evidence) -> Opening:
    summary = evidence.summary
    headline, _, sentence = verdict_sentence(summary).partition(": ")
    if evidence.study.command == "train":
        headline = "One setting, trained"
    return Opening(
        tone=summary.verdict or "none",
        headline=headline,
        sentence=sentence[:1].upper() + sentence[1:],
        interval=_draw_intervals(evidence) if summary.difference else None,
        scores=_tabulate_scores(evidence),
        settings=_tabulate_settings(evidence),
    )


def _draw_intervals(evidence: Evidence) -> Markup:
    summary = evidence.summary
    rows = {"ensembles": summary.ensemble_difference, "single networks": summary.difference}
    differences = {name: difference for name, difference in rows.items() if difference}
    reach = max(
        abs(end) for difference in differences.values() for end in (difference.low, difference.high)
    )
    side = "right" if summary.higher_is_better else "left"
    x = Axis(f"winner − baseline; {side} of 0 favours the winner", span_of([-reach, reach]))
    chart = Chart(
        "The difference from the baseline", x, Axis(before=tuple(differences)), (490, 112)
    )
    chart.mark(0)
    for name, difference in differences.items():
        chart.interval(
            name,
            (difference.low, difference.mean, difference.high),
            GREY if name == "ensembles" else BLUE,
        )
    return chart.svg()


def _tabulate_scores(evidence: Evidence) -> Table:
    summary, exported = evidence.summary, evidence.summary.exported
    columns = [*(side.choice.test for side in evidence.sides), exported.test]
    names = dict.fromkeys([summary.metric, *(name for column in columns for name in column)])
    rows = [
        [metric_label(name), *(format_score(c[name]) if name in c else "–" for c in columns)]
        for name in names
    ]
    what = {
        "ensemble": f"an ensemble of {exported.n_networks} networks"
        if exported.n_networks > 1
        else "one network",
        "single": "one network",
        "refit": "one network, refitted on training and validation rows,",
    }[exported.kind]
    is_winner = exported.arm == summary.best.arm
    source = (
        f"the {evidence.winner.name}'s settings"
        if is_winner
        else "the baseline's settings, which validated better"
    )
    n_networks = evidence.winner.n_networks
    means = (
        f"Scores are means over {count(n_networks, 'single network')}. " if n_networks > 1 else ""
    )
    direction = "Higher" if summary.higher_is_better else "Lower"
    exports = f"The exported model is {what} with {source}."
    caption = f"{direction} {evidence.metric} is better. {means}{exports}"
    return Table(
        "On the test rows", ["", *(side.name for side in evidence.sides), "exported"], rows, caption
    )


def _tabulate_settings(evidence: Evidence) -> Table:
    sides = evidence.sides
    in_force = [key for key in OFF if _value(evidence.winner, key) != "off"]
    keys = {*evidence.winner.choice.params, *in_force}
    if any(key.startswith("reg.dropout.hidden.") for key in keys):
        keys.discard("reg.dropout.hidden")
    has_own_optimiser = not evidence.study.config.capabilities.chooses_optimiser
    keys |= set() if has_own_optimiser else {"train.optimizer"}
    rows = [[key, *(_value(side, key) for side in sides)] for key in sorted(keys)]
    if not has_own_optimiser:
        rows.append(["learning rate", *(f"{side.config.train.lr:.3g}" for side in sides)])
    if evidence.study.command == "train":
        return Table("Settings", [], rows)
    header = ["", *(f"{side.name}, trial {side.choice.trial}" for side in sides)]
    return Table("Winning settings", header, rows)


def _value(side: Side, key: str) -> str:
    try:
        return spell(key, lookup(side.config.setting.model_dump(), key))
    except (KeyError, TypeError, IndexError):  # one layer's p, in an arm that has one p for all
        return "off" if regulariser_of(key) in OFF else "–"
