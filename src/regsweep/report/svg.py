"""The parts of an SVG picture: colours, styles, shapes and text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, tostring

from markupsafe import Markup
from rich.cells import cell_len, set_cell_size

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE = "#0072b2"
ORANGE = "#e08a00"
GREEN = "#009e73"
RED = "#d54300"
PURPLE = "#cc79a7"
SKY = "#56b4e9"
INK = "#1c2430"
GREY = "#8b95a3"
_CHAR_WIDTH = 7.1
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
MARKERS = {
    "dot": "m-3.4 0a3.4 3.4 0 1 0 6.8 0a3.4 3.4 0 1 0-6.8 0",
    "speck": "m-2 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0",
    "square": "m-3-3h6v6h-6z",
    "diamond": "m0-6.5l6.5 6.5l-6.5 6.5l-6.5-6.5z",
    "cross": "m-3-3l6 6m0-6l-6 6",
    "tick": "m0-4v8",
}


@dataclass(frozen=True)
class Style:
    """How a series looks, and what its legend calls it."""

    label: str
    colour: str
    shape: Literal[
        "dot", "speck", "square", "diamond", "cross", "tick", "line", "dashes", "area"
    ] = "dot"
    opacity: float = 1.0

    def swatch(self) -> Markup:
        root = Element(
            "svg", {"viewBox": "0 0 22 14", "width": "22", "height": "14", "aria-hidden": "true"}
        )
        draw_sample(root, self, 11, 7)
        return Markup(tostring(root, encoding="unicode"))


def open_picture(title: str, width: int, height: int) -> Element:
    root = Element(
        "svg", {"xmlns": "http://www.w3.org/2000/svg", "viewBox": f"0 0 {width} {height}"}
    )
    root.attrib |= {"role": "img", "font-family": "system-ui, sans-serif", "font-size": "12"}
    add(root, "title", title)
    add(root, "rect", width=width, height=height, fill="#fff")
    return root


def draw_shape(parent: Element, style: Style, pixels: Sequence[tuple[float, float]]) -> None:
    spots = [f"{x:.1f} {y:.1f}" for x, y in pixels]
    marker = MARKERS.get(style.shape)
    steps = "".join(f"M{spot}{marker}" for spot in spots) if marker else "M" + "L".join(spots)
    path = add(parent, "path", d=steps, opacity=f"{style.opacity:g}", data_series=style.label)
    if style.shape in ("line", "dashes", "cross", "tick"):
        path.attrib |= {"fill": "none", "stroke": style.colour}
        path.attrib |= {"stroke-width": "1.8", "stroke-linejoin": "round"}
    else:
        path.set("fill", style.colour)
    if style.shape == "dashes":
        path.set("stroke-dasharray", "5 3")
    elif style.shape == "diamond":
        path.set("stroke", "#fff")


def draw_sample(parent: Element, style: Style, x: float, y: float) -> None:
    if style.shape in MARKERS:
        corners = [(x, y)]
    elif style.shape == "area":
        corners = [(x - 10, y - 5), (x + 10, y - 5), (x + 10, y + 5), (x - 10, y + 5)]
    else:
        corners = [(x - 10, y), (x + 10, y)]
    draw_shape(parent, style, corners)


def add(parent: Element, tag: str, text: str | None = None, /, **attributes: object) -> Element:
    element = SubElement(parent, tag)
    for name, value in attributes.items():
        spelled = f"{value:.1f}" if isinstance(value, float) else str(value)
        element.set(name.replace("_", "-"), _NOT_XML.sub(" ", spelled))
    element.text = text and _NOT_XML.sub(" ", text)
    return element


def measure(text: str) -> float:
    return cell_len(text) * _CHAR_WIDTH


def clip(text: str, room: float) -> str:
    if measure(text) <= room:
        return text
    return set_cell_size(text, max(1, int(room / _CHAR_WIDTH) - 1)).rstrip() + "…"
