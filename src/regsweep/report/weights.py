"""Inside the exported model: its weights, its units' norms, and what its first layer looks for."""

import math
from pathlib import Path

import numpy as np

from ..analysis.evidence import Evidence, Limit
from ..analysis.weights import (
    AT_LIMIT,
    Layers,
    count_weights,
    norm_limit,
    read_layers,
    summarise_layer,
    unit_norms,
)
from ..analysis.wording import count
from ..config.catalogue import LIMITS, REGULARISERS
from .axes import Axis
from .blocks import Block, Figure, Gallery, Table, Text, embed_image
from .charts import Chart, outline
from .features import FEATURES_CAPTION, draw_features
from .svg import BLUE, ORANGE, Style

_MAX_DRAWN = 6
_MAX_LISTED = 24
_MAX_SAMPLE = 200_000
_N_BINS = 41


def show_weights(evidence: Evidence, out: Path) -> list[Block]:
    exported = evidence.summary.exported
    first = next(run for run in evidence.study.runs if run.name in exported.runs)
    layers = read_layers(out, first)
    if not layers:
        return [Text("There are no weights here that the report can read.")]
    side = evidence.recommended
    plain = {}
    if evidence.baseline and evidence.baseline is not side:
        plain = read_layers(out, evidence.baseline.runs[0])
    limit = norm_limit(side)
    n_weights, share_of_zeros = count_weights(layers)
    subject = "Its first network" if exported.n_networks > 1 else "The network"
    lead = (
        f"{subject} has {count(n_weights, 'weight')}, "
        f"of which {share_of_zeros:.1%} are exactly zero."
    )
    legend = [Style("exported", BLUE, "area", 0.7)]
    if plain:
        legend.append(Style("baseline", ORANGE, "line"))
    values = []
    norms = []
    for name in _both_ends(list(layers), _MAX_DRAWN):
        pair = [network[name] for network in (layers, plain) if name in network]
        values.append(Figure(name, _draw_values(name, pair, legend).svg()))
        norms.append(Figure(name, _draw_norms(name, pair, legend, limit).svg()))
    of_values = "Those that are not zero, without the rarest extremes."
    of_norms = f"The length of each unit's incoming weights. {_describe_limit(limit)}"
    return [
        Text(lead, is_lead=True),
        _tabulate(layers, limit),
        Gallery("Weights", of_values, values, legend, n_columns=3),
        Gallery("Unit norms", of_norms, norms, legend, n_columns=3),
        *_show_features(evidence, {"Exported": layers, "Baseline": plain}),
    ]


def _describe_limit(limit: Limit | None) -> str:
    if limit:
        return f"{limit.regulariser.name.capitalize()} holds it to {limit.regulariser.label}."
    return " ".join(f"{REGULARISERS[key].name.capitalize()} is off." for key in LIMITS)


def _label(limit: Limit) -> str:
    return f"{limit.regulariser.label} = {limit.value:g}"


def _both_ends(names: list[str], n_most: int) -> list[str]:
    return names if len(names) <= n_most else names[: n_most // 2] + names[-n_most // 2 :]


def _tabulate(layers: Layers, limit: Limit | None) -> Table:
    header = ["layer", "shape", "zero weights", "median norm", "largest norm"]
    if limit:
        header.append(f"units within {1 - AT_LIMIT:.0%} of {_label(limit)}")
    rows = []
    for name in _both_ends(list(layers), _MAX_LISTED):
        layer = summarise_layer(layers[name], limit)
        row = [name, " × ".join(map(str, layers[name].shape)), f"{layer.share_of_zeros:.1%}"]
        row += [f"{layer.median_norm:.3g}", f"{layer.largest_norm:.3g}"]
        if limit:
            row.append(f"{layer.share_at_limit:.0%}")
        rows.append(row)
    caption = f"{len(rows)} of {len(layers)} layers." if len(rows) < len(layers) else ""
    return Table("", header, rows, caption)


def _draw_values(name: str, weights: list[np.ndarray], styles: list[Style]) -> Chart:
    samples = [weight.ravel()[:: math.ceil(weight.size / _MAX_SAMPLE)] for weight in weights]
    samples = [sample[sample != 0] for sample in samples]
    reach = max(
        (float(np.quantile(np.abs(sample), 0.995)) for sample in samples if sample.size),
        default=1.0,
    )
    return draw_histograms(f"Weights of {name}", Axis("", (-reach, reach)), samples, styles)


def _draw_norms(
    name: str, weights: list[np.ndarray], styles: list[Style], limit: Limit | None
) -> Chart:
    norms = [unit_norms(weight) for weight in weights]
    largest = max(float(of_network.max()) for of_network in norms)
    reach = 1.08 * max(limit.value if limit else 0, largest) or 1.0
    chart = draw_histograms(f"Unit norms of {name}", Axis("", (0, reach)), norms, styles)
    if limit:
        chart.mark(limit.value, _label(limit))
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
    for heights, style in zip(shares, styles, strict=False):
        chart.draw(outline(edges.tolist(), heights.tolist()), style)
    return chart


def _show_features(evidence: Evidence, networks: dict[str, Layers]) -> list[Block]:
    figures = []
    for name, layers in networks.items():
        sheet = draw_features(evidence.study, layers)
        if sheet is not None:
            figures.append(Figure(name, embed_image(sheet, f"First-layer features: {name}")))
    return [Gallery("First-layer features", FEATURES_CAPTION, figures)] if figures else []
