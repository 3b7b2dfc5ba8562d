"""Inside the winner: its weights, its units' norms, and what its first layer looks for."""

import math

import numpy as np

from ..analysis.evidence import Evidence
from .axes import Axis
from .blocks import BASELINE, WINNER, Block, Figure, Gallery, Table, Text, count, embed_image
from .charts import Chart, Style, outline
from .layers import FEATURES_CAPTION, Layers, draw_features, read_layers, unit_norms

_MAX_DRAWN, _MAX_LISTED = 6, 24
_MAX_SAMPLE = 200_000
_N_BINS = 41


def show_weights(evidence: Evidence) -> list[Block]:
    layers = read_layers(evidence.out, evidence.winner.runs[0])
    if not layers:
        return [Text("There are no weights here that the report can read.")]
    plain = read_layers(evidence.out, evidence.baseline.runs[0]) if evidence.baseline else {}
    limit = evidence.winner.config.reg.max_norm
    n_weights, n_zeros = (
        sum(w.size for w in layers.values()),
        sum(int((w == 0).sum()) for w in layers.values()),
    )
    which = (
        f"One network of the {evidence.winner.name}"
        if evidence.study.command != "train"
        else "The network"
    )
    lead = f"{which} has {count(n_weights, 'weight')}, of which {n_zeros / n_weights:.1%} are exactly zero."

    drawn = _both_ends(list(layers), _MAX_DRAWN)
    legend = [
        Style(evidence.winner.name, WINNER.colour, "area", 0.7),
        Style("baseline", BASELINE.colour, "line"),
    ]
    legend = legend[: 1 + bool(plain)]
    values, norms = [], []
    for name in drawn:
        pair = [own[name] for own in (layers, plain) if name in own]
        values.append(Figure(name, _draw_values(name, pair, legend).svg()))
        norms.append(Figure(name, _draw_norms(name, pair, legend, limit).svg()))
    bound = "Max-norm is off." if limit is None else "Max-norm holds it to c."
    return [
        Text(lead, is_lead=True),
        _tabulate(layers, limit),
        Gallery(
            "Weights", "Those that are not zero, without the rarest extremes.", values, legend, 3
        ),
        Gallery(
            "Unit norms", f"The length of each unit's incoming weights. {bound}", norms, legend, 3
        ),
        *_show_features(evidence, [layers, plain]),
    ]


def _both_ends(names: list[str], n_most: int) -> list[str]:
    return names if len(names) <= n_most else names[: n_most // 2] + names[-n_most // 2 :]


def _tabulate(layers: Layers, limit: float | None) -> Table:
    rows = []
    for name in _both_ends(list(layers), _MAX_LISTED):
        weight, norms = layers[name], unit_norms(layers[name])
        row = [name, " × ".join(map(str, weight.shape)), f"{(weight == 0).mean():.1%}"]
        row += [f"{np.median(norms):.3g}", f"{norms.max():.3g}"]
        rows.append(row if limit is None else [*row, f"{(norms >= 0.99 * limit).mean():.0%}"])
    header = ["layer", "shape", "zero weights", "median norm", "largest norm"]
    header += [] if limit is None else [f"units within 1% of c = {limit:g}"]
    return Table(
        "", header, rows, f"{len(rows)} of {len(layers)} layers." if len(rows) < len(layers) else ""
    )


def _draw_values(name: str, weights: list[np.ndarray], styles: list[Style]) -> Chart:
    samples = [weight.ravel()[:: math.ceil(weight.size / _MAX_SAMPLE)] for weight in weights]
    samples = [sample[sample != 0] for sample in samples]
    reach = max(
        (float(np.quantile(np.abs(sample), 0.995)) for sample in samples if sample.size),
        default=1.0,
    )
    return draw_histograms(f"Weights of {name}", Axis("", (-reach, reach)), samples, styles)


def _draw_norms(
    name: str, weights: list[np.ndarray], styles: list[Style], limit: float | None
) -> Chart:
    norms = [unit_norms(weight) for weight in weights]
    reach = 1.08 * max(limit or 0, *(float(own.max()) for own in norms)) or 1.0
    chart = draw_histograms(f"Unit norms of {name}", Axis("", (0, reach)), norms, styles)
    if limit is not None:
        chart.mark(limit, f"c = {limit:g}")
    return chart


def draw_histograms(
    title: str,
    x: Axis,
    samples: list[np.ndarray],
    styles: list[Style],
    size: tuple[int, int] = (325, 140),
) -> Chart:
    """Draws each sample's shares on common bins."""
    assert x.span
    edges = np.linspace(*x.span, _N_BINS + 1)
    shares = [100 * np.histogram(sample, edges)[0] / max(1, sample.size) for sample in samples]
    chart = Chart(title, x, Axis("share, %", (0, 1.2 * float(np.max(shares)) or 1.0)), size)
    for own, style in zip(shares, styles, strict=False):
        chart.draw(outline(edges.tolist(), own.tolist()), style)
    return chart


def _show_features(evidence: Evidence, networks: list[Layers]) -> list[Block]:
    figures: list[Figure] = []
    for side, layers in zip(evidence.sides, networks, strict=False):
        if (sheet := draw_features(evidence.study, layers)) is not None:
            image = embed_image(sheet, f"First-layer features of the {side.name}")
            figures.insert(0, Figure(side.name.capitalize(), image))
    return [Gallery("First-layer features", FEATURES_CAPTION, figures)] if figures else []
