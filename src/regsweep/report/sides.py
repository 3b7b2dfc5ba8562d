"""The test scores and the settings of each arm's choice, side by side."""

from ..analysis.evidence import Evidence, Side, spell
from ..analysis.settings import describe_optimiser
from ..analysis.wording import describe_difference, describe_export, format_score, metric_label
from ..config import OFF
from ..config.catalogue import regulariser_of
from ..config.keys import is_under, lookup
from .blocks import Block, Table, Text


def compare_sides(evidence: Evidence) -> list[Block]:
    blocks: list[Block] = [_tabulate_scores(evidence)]
    ensembles = evidence.summary.ensemble_difference
    if ensembles:
        difference = describe_difference(ensembles)
        blocks.append(
            Text(f"Between the regularised and the baseline's ensembles there is {difference}.")
        )
    return [*blocks, _tabulate_settings(evidence)]


def _tabulate_scores(evidence: Evidence) -> Table:
    summary = evidence.summary
    models = {side.title: side.choice.test for side in evidence.sides}
    models["exported model"] = summary.exported.test
    if summary.constant:
        models["constant prediction"] = summary.constant
    names = dict.fromkeys([summary.metric, *summary.exported.test])
    rows = [
        [title, *(format_score(scores[name]) if name in scores else "–" for name in names)]
        for title, scores in models.items()
    ]
    direction = "Higher" if summary.higher_is_better else "Lower"
    caption = f"{direction} {evidence.metric} is better. "
    n_networks = evidence.recommended.n_networks
    if n_networks > 1:
        caption += f"An arm's scores are means over {n_networks} single networks. "
    caption += f"The exported model is {describe_export(summary.exported)}"
    caption += "." if evidence.study.command == "train" else ", with the recommended settings."
    return Table("On the test rows", ["", *map(metric_label, names)], rows, caption)


def _tabulate_settings(evidence: Evidence) -> Table:
    sides = evidence.sides
    keys = {*evidence.study.config.space.dimensions}
    for side in sides:
        keys |= {key for key in side.regularisers if not any(is_under(k, key) for k in keys)}
    rows = [[key, *(_value(side, key) for side in sides)] for key in sorted(keys)]
    rows = [row for row in rows if set(row[1:]) != {"off"}]
    optimisers = [describe_optimiser(side.config, side.runs[0].used) for side in sides]
    rows.append(["trained by", *optimisers])
    if evidence.study.command == "train":
        return Table("Settings", [], rows)
    header = ["", *(f"{side.title}, from trial {side.choice.trial}" for side in sides)]
    return Table("Settings", header, rows)


def _value(side: Side, key: str) -> str:
    try:
        return spell(key, lookup(side.config.model_dump(mode="json"), key))
    except (KeyError, TypeError, IndexError):  # one layer's p, in an arm that has one p for all
        return "off" if regulariser_of(key) in OFF else "–"
