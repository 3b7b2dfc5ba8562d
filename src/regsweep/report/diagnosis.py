"""The training and validation curves, and what they say."""

from ..analysis.evidence import Evidence, Side
from ..analysis.fit import describe_fit, judge_fit
from ..analysis.wording import count, format_score
from .axes import Axis, span_of
from .blocks import ARM_COLOURS, Block, Figure, Gallery, Text
from .charts import Chart
from .svg import INK, Style


def diagnose(evidence: Evidence) -> list[Block]:
    sides = evidence.sides
    blocks: list[Block] = [Text(describe_fit(evidence, side)) for side in sides]
    in_view = [score for side in sides for score in _scores_in_view(evidence, side)]
    y = Axis(evidence.metric, span_of(in_view))
    n_runs = len(evidence.recommended.runs)
    n_folds = len(evidence.recommended.runs[0].members)
    legend = [Style("validation", INK, "line")]
    caption = "Measured after each epoch, with dropout off and no penalty."
    if any(side.train.size for side in sides):
        legend.append(Style("training (a sample of the rows)", INK, "dashes"))
    if n_runs > 1:
        legend.append(Style("range over seeds", INK, "area", 0.15))
        caption += f" Lines are means over {n_runs} fresh seeds, and so are the numbers."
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
    colour = ARM_COLOURS[side.choice.arm]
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
    kept = judge_fit(evidence, side).kept
    label = "best epoch" if side.config.train.restore_best else "last epoch"
    chart.mark(kept.epoch, f"{label}: {kept.epoch}", at_foot=evidence.objective.higher_is_better)
    chart.draw([(kept.epoch, kept.val)], Style(label, colour, "diamond"))
    note = f"validation {format_score(kept.val)}"
    if kept.train is not None:
        note = f"training {format_score(kept.train)}, {note}"
    return Figure(side.title.capitalize(), chart.svg(), f"at epoch {kept.epoch}: {note}")
