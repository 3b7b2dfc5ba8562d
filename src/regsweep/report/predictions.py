"""Where the winner goes wrong on the test rows: a confusion matrix, or residuals."""

import math
from collections import Counter

import numpy as np
import safetensors.numpy

from ..analysis.evidence import Evidence
from ..results import folder
from .axes import Axis, span_of
from .blocks import Block, Figure, Gallery, Matrix, Table, Text, count, embed_image
from .charts import BLUE, INK, Chart, Style
from .weights import draw_histograms

_MAX_TABULATED, _MAX_PAINTED = 20, 500
_N_CONFUSIONS = 12
_MAX_POINTS = 1500


def show_predictions(evidence: Evidence) -> list[Block]:
    path = evidence.out / folder.TEST_PREDICTIONS
    if not path.is_file():
        return [
            Text(
                "The results folder holds no test predictions, so there is no confusion matrix or residual plot."
            )
        ]
    tensors = safetensors.numpy.load_file(path)
    y, predicted = tensors["y"], tensors["best"]
    n_networks = evidence.winner.n_networks
    source = f"the mean prediction of {n_networks} networks" if n_networks > 1 else "one network"
    caption = f"On {count(len(y), 'test row')}, from {source}."
    if predicted.ndim == 1:
        return [_show_residuals(y, predicted, evidence.study.data.target or "target", caption)]
    labels = [str(label) for label in evidence.study.data.classes or range(predicted.shape[1])]
    return _show_confusions(y, predicted.argmax(axis=1), labels, caption)


def _show_confusions(
    y: np.ndarray, guesses: np.ndarray, labels: list[str], caption: str
) -> list[Block]:
    caption += (
        f" {int((y != guesses).sum()):,} wrong. Rows are true classes, and columns predicted ones."
    )
    blocks: list[Block] = []
    if len(labels) <= _MAX_PAINTED:
        counts = np.zeros((len(labels), len(labels)), dtype=int)
        np.add.at(counts, (y, guesses), 1)
        if len(labels) <= _MAX_TABULATED:
            return [Matrix("Confusion matrix", caption, labels, counts.tolist())]
        shades = np.sqrt(counts / np.maximum(1, counts.sum(axis=1, keepdims=True)))
        image = embed_image(
            0.97 - shades[..., None] * np.array([0.97, 0.52, 0.27]), "Confusion matrix"
        )
        blocks.append(Gallery("Confusion matrix", caption, [Figure("", image)]))
    pairs = Counter(zip(y[y != guesses].tolist(), guesses[y != guesses].tolist(), strict=True))
    rows = [
        [labels[true], labels[guess], f"{n:,}"]
        for (true, guess), n in pairs.most_common(_N_CONFUSIONS)
    ]
    return blocks + (
        [Table("Commonest confusions", ["true", "predicted", "rows"], rows)] if rows else []
    )


def _show_residuals(y: np.ndarray, predicted: np.ndarray, target: str, caption: str) -> Gallery:
    residuals, stride = y - predicted, math.ceil(len(y) / _MAX_POINTS)
    points = list(zip(predicted[::stride].tolist(), residuals[::stride].tolist(), strict=True))
    across, down = (
        span_of(x for x, _ in points),
        span_of([0, *(residual for _, residual in points)]),
    )
    scatter = Chart(
        "Residuals", Axis(f"predicted {target}", across), Axis("true − predicted", down)
    )
    scatter.draw([(end, 0) for end in across], Style("zero", INK, "dashes", 0.6))
    scatter.draw(points, Style("test rows", BLUE, "speck", 0.65))
    x, style = (
        Axis("true − predicted", span_of([0, *residuals.tolist()])),
        Style("test rows", BLUE, "area", 0.7),
    )
    histogram = draw_histograms("Spread of the residuals", x, [residuals], [style], (490, 270))
    histogram.mark(0)
    figures = [
        Figure(
            "Against the prediction", scatter.svg(), f"one row in {stride}" if stride > 1 else ""
        ),
        Figure(
            "Spread",
            histogram.svg(),
            f"mean {residuals.mean():+.3g}, standard deviation {residuals.std():.3g}",
        ),
    ]
    return Gallery("Residuals", caption, figures)
