"""Where the exported model goes wrong on the test rows: a confusion matrix, or residuals."""

import math
from pathlib import Path

import numpy as np

from ..analysis.evidence import Evidence
from ..analysis.mistakes import Confusions, Residuals, find_mistakes
from ..analysis.wording import count
from .axes import Axis, span_of
from .blocks import Block, Figure, Gallery, Matrix, Table, Text, embed_image
from .charts import WIDTH, Chart
from .svg import BLUE, INK, Style
from .weights import draw_histograms

_MAX_TABULATED = 20
_MAX_PAINTED = 500
_N_CONFUSIONS = 12
_MAX_POINTS = 1500
_NO_PREDICTIONS = (
    "The results folder holds no test predictions, "
    "so there is no confusion matrix or residual plot."
)


def show_predictions(evidence: Evidence, out: Path) -> list[Block]:
    mistakes = find_mistakes(evidence, out)
    if mistakes is None:
        return [Text(_NO_PREDICTIONS)]
    n_networks = evidence.summary.exported.n_networks
    source = f"the mean prediction of {n_networks} networks" if n_networks > 1 else "one network"
    caption = f"On {count(len(mistakes.y), 'test row')}, from {source}."
    if isinstance(mistakes, Residuals):
        return [_show_residuals(mistakes, evidence.study.data.target or "target", caption)]
    return _show_confusions(mistakes, caption)


def _show_confusions(confusions: Confusions, caption: str) -> list[Block]:
    title = "Confusion matrix"
    labels = confusions.labels
    caption += f" {confusions.n_wrong:,} wrong. Rows are true classes, and columns predicted ones."
    if len(labels) <= _MAX_TABULATED:
        return [Matrix(title, caption, labels, confusions.count().tolist())]
    blocks: list[Block] = []
    if len(labels) <= _MAX_PAINTED:
        counts = confusions.count()
        shades = np.sqrt(counts / np.maximum(1, counts.sum(axis=1, keepdims=True)))
        pixels = 0.97 - shades[..., None] * np.array([0.97, 0.52, 0.27])
        blocks.append(Gallery(title, caption, [Figure("", embed_image(pixels, title))]))
    rows = [[true, guess, f"{n:,}"] for true, guess, n in confusions.commonest(_N_CONFUSIONS)]
    if rows:
        blocks.append(Table("Commonest confusions", ["true", "predicted", "rows"], rows))
    return blocks


def _show_residuals(residuals: Residuals, target: str, caption: str) -> Gallery:
    label = "true − predicted"
    stride = math.ceil(len(residuals.y) / _MAX_POINTS)
    predicted = residuals.predicted[::stride].tolist()
    shown = residuals.values[::stride].tolist()
    across = span_of(predicted)
    down = span_of([0, *shown])
    scatter = Chart("Residuals", Axis(f"predicted {target}", across), Axis(label, down))
    scatter.draw([(end, 0) for end in across], Style("zero", INK, "dashes", 0.6))
    scatter.draw(zip(predicted, shown, strict=True), Style("test rows", BLUE, "speck", 0.65))

    x = Axis(label, span_of([0, *residuals.values.tolist()]))
    styles = [Style("test rows", BLUE, "area", 0.7)]
    title = "Spread of the residuals"
    histogram = draw_histograms(title, x, [residuals.values], styles, (WIDTH, 240))
    histogram.mark(0)
    thinning = f"one row in {stride}" if stride > 1 else ""
    figures = [
        Figure("Against the prediction", scatter.svg(), thinning),
        Figure("Spread", histogram.svg(), residuals.describe()),
    ]
    return Gallery("Residuals", caption, figures)
