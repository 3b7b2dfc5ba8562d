"""The training and validation curves, and what they say."""

import numpy as np

from ..analysis.evidence import Evidence, Side
from ..analysis.fit import judge_fit
from ..analysis.wording import format_score
from .axes import Axis, span_of
from .blocks import BASELINE, WINNER, Block, Figure, Gallery, Text, count
from .charts import INK, Chart, Style


def diagnose(evidence: Evidence) -> list[Block]:
    sides = [side for side in reversed(evidence.sides) if side.val.size]
    blocks: list[Block] = [Text(_explain_fit(evidence), is_lead=True)]
    if not sides:
        return blocks
    y = Axis(
        evidence.metric,
        span_of(score for side in sides for score in _scores_in_view(evidence, side)),
    )
    n_runs, n_folds = len(evidence.winner.runs), len(evidence.winner.runs[0].members)
    legend, caption = (
        [Style("validation", INK, "line")],
        "Measured after each epoch, with dropout off and no penalty.",
    )
    if any(side.train.size for side in sides):
        legend.append(Style("training (a sample of the rows)", INK, "dashes"))
    if n_runs > 1:
        legend.append(Style("range over seeds", INK, "area", 0.15))
        caption += f" Lines are means over {n_runs} fresh seeds, and the mark is the best epoch of the mean."
    if n_folds > 1:
        caption += f" Each run is the mean of {count(n_folds, 'fold')}."
    return [
        *blocks,
        Gallery("", caption, [_draw_curves(evidence, side, y) for side in sides], legend),
    ]


def _explain_fit(evidence: Evidence) -> str:
    fit = judge_fit(evidence)
    if fit.train is None:
        return "No training scores were recorded, so the curves cannot tell overfitting from underfitting."
    name = f"The {fit.side.name}"
    scores = (
        f"it scores {evidence.metric} {format_score(fit.val)} on the validation rows, and on the training rows "
        f"the closest fit in its arm is {format_score(fit.train)}"
    )
    if fit.kind == "underfits":
        outlook = (
            "Dropout will not help"
            if evidence.summary.verdict != "better"
            else "Regularisers do not cure that"
        )
        last = "better inputs" if fit.side is evidence.baseline else "weaker regularisers"
        return (
            f"The trouble is underfitting. {name} cannot even fit the training data: {scores}. "
            f"{outlook}; try a larger network, more epochs or {last}."
        )
    return {
        "overfits": f"{name} overfits: {scores}. That gap is what regularisers can narrow.",
        "fits": f"{name} neither overfits nor underfits: {scores}. There is little left to gain.",
        "unknown": f"{name}'s fit: {scores}.",
    }[fit.kind]


def _scores_in_view(evidence: Evidence, side: Side) -> list[float]:
    """Leaves out the first epochs, whose steep fall would flatten all that follows."""
    curves = [scores.mean(axis=0) for scores in (side.val, side.train) if scores.size]
    return [
        score
        for curve in curves
        for score in [*curve[len(curve) // 12 :].tolist(), evidence.best_of(curve)]
    ]


def _draw_curves(evidence: Evidence, side: Side, y: Axis) -> Figure:
    colour = (WINNER if side is evidence.winner else BASELINE).colour
    n_epochs = max(other.val.shape[1] for other in evidence.sides)
    x = Axis("epoch", span_of([1, n_epochs]), whole=True)
    chart = Chart(f"Curves of the {side.name}", x, y)
    lows, highs = (
        list(enumerate(ends.tolist(), 1)) for ends in (side.val.min(axis=0), side.val.max(axis=0))
    )
    chart.draw(lows + highs[::-1], Style("range over seeds", colour, "area", 0.15))
    if side.train.size:
        style = Style("training", colour, "dashes" if n_epochs > 1 else "square")
        chart.draw(enumerate(side.train.mean(axis=0).tolist(), 1), style)
    val = side.val.mean(axis=0)
    chart.draw(enumerate(val.tolist(), 1), Style("validation", colour, "line"))
    best = int(np.argmin([evidence.objective.loss(score) for score in val]))
    chart.mark(best + 1, f"best epoch: {best + 1}", at_foot=evidence.objective.higher_is_better)
    chart.draw([(best + 1, val[best])], Style("best epoch", colour, "diamond"))
    note = f"validation {format_score(val[best])}"
    if side.train.shape[1] > best:
        note += f", training {format_score(side.train[:, best].mean())}"
    return Figure(side.name.capitalize(), chart.svg(), f"at epoch {best + 1}: {note}")
