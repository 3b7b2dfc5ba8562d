"""The training and validation curves, and what they say."""

from ..analysis.evidence import Evidence, Side
from ..analysis.fit import at_best_epoch, explain_fit
from ..analysis.wording import count, format_score
from .axes import Axis, span_of
from .blocks import BASELINE, WINNER, Block, Figure, Gallery, Text
from .charts import Chart
from .svg import INK, Style


def diagnose(evidence: Evidence) -> list[Block]:
    sides = [side for side in reversed(evidence.sides) if side.val.size]
    blocks: list[Block] = [Text(explain_fit(evidence), is_lead=True)]
    if not sides:
        return blocks
    in_view = [score for side in sides for score in _scores_in_view(evidence, side)]
    y = Axis(evidence.metric, span_of(in_view))
    n_runs = len(evidence.winner.runs)
    n_folds = len(evidence.winner.runs[0].members)
    legend = [Style("validation", INK, "line")]
    caption = "Measured after each epoch, with dropout off and no penalty."
    if any(side.train.size for side in sides):
        legend.append(Style("training (a sample of the rows)", INK, "dashes"))
    if n_runs > 1:
        legend.append(Style("range over seeds", INK, "area", 0.15))
        caption += (
            f" Lines are means over {n_runs} fresh seeds, "
            "and the mark is the best epoch of the mean."
        )
    if n_folds > 1:
        caption += f" Each run is the mean of {count(n_folds, 'fold')}."
    figures = [_draw_curves(evidence, side, y) for side in sides]
    return [*blocks, Gallery("", caption, figures, legend)]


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
    lows = list(enumerate(side.val.min(axis=0).tolist(), 1))
    highs = list(enumerate(side.val.max(axis=0).tolist(), 1))
    chart.draw(lows + highs[::-1], Style("range over seeds", colour, "area", 0.15))
    if side.train.size:
        style = Style("training", colour, "dashes" if n_epochs > 1 else "square")
        chart.draw(enumerate(side.train.mean(axis=0).tolist(), 1), style)
    val = side.val.mean(axis=0)
    chart.draw(enumerate(val.tolist(), 1), Style("validation", colour, "line"))
    best = at_best_epoch(evidence, side)
    chart.mark(best.epoch, f"best epoch: {best.epoch}", at_foot=evidence.objective.higher_is_better)
    chart.draw([(best.epoch, best.val)], Style("best epoch", colour, "diamond"))
    note = f"at epoch {best.epoch}: validation {format_score(best.val)}"
    if best.train is not None:
        note += f", training {format_score(best.train)}"
    return Figure(side.name.capitalize(), chart.svg(), note)
