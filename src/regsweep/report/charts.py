"""Draws charts as SVG. Labels stay text, so the browser's own fonts show any script."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, tostring

from markupsafe import Markup
from rich.cells import cell_len, set_cell_size

from .axes import Axis, Place

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = (
    "#0072b2",
    "#e08a00",
    "#009e73",
    "#d54300",
    "#cc79a7",
    "#56b4e9",
)
INK, GREY = "#1c2430", "#8b95a3"
_MUTED, _GRID, _SLOT = "#566070", "#e6e9ee", "#f3f5f8"
_CHAR_WIDTH = 7.1
_X_SLOT, _Y_SLOT = 40, 19
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_MARKERS = {
    "dot": "m-3.4 0a3.4 3.4 0 1 0 6.8 0a3.4 3.4 0 1 0-6.8 0",
    "speck": "m-2 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0",
    "square": "m-3-3h6v6h-6z",
    "diamond": "m0-6.5l6.5 6.5l-6.5 6.5l-6.5-6.5z",
    "cross": "m-3-3l6 6m0-6l-6 6",
    "tick": "m0-4v8",
}

Point = tuple[Place, Place]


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
        _draw_sample(root, self, 11, 7)
        return Markup(tostring(root, encoding="unicode"))


class Chart:
    """A plot that series are drawn on, the later over the earlier. A point that is not finite is left out."""

    def __init__(
        self,
        title: str,
        x: Axis,
        y: Axis,
        size: tuple[int, int] = (490, 270),
        legend: Sequence[Style] = (),
    ) -> None:
        self.x, self.y = x, y
        width, height = size
        y_ticks = [
            (place, _clip(text, width * 0.4)) for place, text in y.ticks(max(4, height // 34))
        ]
        self._left = max((_measure(text) for _, text in y_ticks), default=0) + (
            30 if y.label else 12
        )
        names = [_clip(style.label, width * 0.28) for style in legend]
        right = max((_measure(name) + 30 for name in names), default=0) + 14
        self._width, self._height = width - self._left - right, height - (50 if x.label else 32)
        self._root = _open_picture(title, width, height)
        self._frame = _add(self._root, "g", transform=f"translate({self._left:.1f} 8)")
        self._draw_x_axis()
        self._draw_y_axis(y_ticks)
        # An inner <svg> cuts off whatever leaves the plot.
        self._plot = _add(self._frame, "svg", width=self._width, height=self._height)
        for row, (style, name) in enumerate(zip(legend, names, strict=True)):
            _draw_sample(self._frame, style, self._width + 22, 10 + 20 * row)
            _add(self._frame, "text", name, x=self._width + 38, y=14 + 20 * row, fill=INK)

    def draw(self, points: Iterable[Point], style: Style, shifts: Sequence[float] = ()) -> None:
        """Draws markers, a line through the points, or the area that they enclose, as the style's shape says.

        `shifts` move each point to the right by some pixels.
        """
        pixels = [
            (self._across(x) + shift, self._down(y))
            for (x, y), shift in zip(points, shifts or itertools.repeat(0.0), strict=False)
            if _is_finite(x) and _is_finite(y)
        ]
        if pixels:
            _draw_shape(self._frame if style.shape in _MARKERS else self._plot, style, pixels)

    def interval(self, row: str, values: tuple[float, float, float], colour: str) -> None:
        """Draws a low end, an estimate and a high end, in a slot of y."""
        low, middle, high = ((value, row) for value in values)
        self.draw([low, high], Style(row, colour, "line"))
        self.draw([low, high], Style(row, colour, "tick"))
        self.draw([middle], Style(row, colour, "diamond"))

    def shade(self, low: float, high: float, style: Style) -> None:
        """Shades the whole height between two values of x, and names that band."""
        start, end = max(0, self._across(low)), min(self._width, self._across(high))
        _draw_shape(
            self._plot, style, [(start, 0), (end, 0), (end, self._height), (start, self._height)]
        )
        _add(
            self._plot,
            "text",
            style.label,
            x=(start + end) / 2,
            y=14,
            fill=_MUTED,
            text_anchor="middle",
        )

    def mark(self, x: float, label: str = "", at_foot: bool = False) -> None:
        """Draws a dashed vertical line, with its label on the side that has more room."""
        across = self._across(x)
        _draw_shape(
            self._plot, Style(label, INK, "dashes", 0.6), [(across, 0), (across, self._height)]
        )
        shift, anchor = (-6, "end") if across > self._width / 2 else (6, "start")
        halo = {"stroke": "#fff", "stroke_width": 3, "paint_order": "stroke"}
        down = self._height - 7 if at_foot else 13
        _add(
            self._frame,
            "text",
            label,
            x=across + shift,
            y=down,
            fill=INK,
            text_anchor=anchor,
            **halo,
        )

    def svg(self) -> Markup:
        return Markup(tostring(self._root, encoding="unicode"))

    def _across(self, place: Place) -> float:
        return self.x.locate(place, self._width, _X_SLOT)

    def _down(self, place: Place) -> float:
        return self._height - self.y.locate(place, self._height, _Y_SLOT)

    def _draw_x_axis(self) -> None:
        frame, height = self._frame, self._height
        start, _ = self.x.extent(self._width, _X_SLOT)
        if self.x.span and start:
            _add(frame, "rect", width=start - 6, height=height, fill=_SLOT)
        ticks = self.x.ticks(max(3, int(self._width // 48)))
        if self.x.span:  # long numbers need more room
            ticks = self.x.ticks(
                max(3, int(self._width // max([48, *(_measure(text) + 16 for _, text in ticks)])))
            )
        room = math.inf if self.x.span else self._width / max(1, len(ticks))
        for place, text in ticks:
            across = self._across(place)
            _add(frame, "path", d=f"M{across:.1f} 0v{height}", stroke=_GRID)
            label = _add(
                frame,
                "text",
                _clip(text, room),
                x=across,
                y=height + 16,
                fill=_MUTED,
                text_anchor="middle",
            )
            if label.text != text:
                _add(label, "title", text)
        _add(frame, "path", d=f"M0 {height}h{self._width:.1f}", stroke=GREY)
        label_text = _clip(self.x.label, self._width)
        _add(
            frame,
            "text",
            label_text,
            x=self._width / 2,
            y=height + 35,
            fill=INK,
            text_anchor="middle",
        )

    def _draw_y_axis(self, ticks: list[tuple[Place, str]]) -> None:
        frame = self._frame
        for place, text in ticks:
            down, is_lane = self._down(place), isinstance(place, str) and self.y.span
            paint = {"stroke": _SLOT, "stroke_width": 15} if is_lane else {"stroke": _GRID}
            _add(frame, "path", None, d=f"M0 {down:.1f}h{self._width:.1f}", **paint)
            _add(frame, "text", text, x=-6, y=down + 4, fill=_MUTED, text_anchor="end")
        turn = f"translate({12 - self._left:.1f} {self._height / 2}) rotate(-90)"
        _add(
            frame,
            "text",
            _clip(self.y.label, self._height + 16),
            transform=turn,
            fill=INK,
            text_anchor="middle",
        )


def draw_sheets(title: str, sheets: Mapping[str, tuple[str, Sequence[int]]]) -> Markup:
    """Lays out named images, three in a row. Each is an address, and its height and width."""
    height, width = (max(size[axis] for _, size in sheets.values()) + 28 for axis in (0, 1))
    root = _open_picture(title, 3 * width, math.ceil(len(sheets) / 3) * height)
    for index, (name, (address, size)) in enumerate(sheets.items()):
        left, top = index % 3 * width, index // 3 * height
        _add(root, "text", _clip(name, width - 8), x=left + 1, y=top + 15, fill=INK)
        _add(root, "image", href=address, x=left, y=top + 20, height=size[0], width=size[1])
    return Markup(tostring(root, encoding="unicode"))


def _open_picture(title: str, width: int, height: int) -> Element:
    root = Element(
        "svg", {"xmlns": "http://www.w3.org/2000/svg", "viewBox": f"0 0 {width} {height}"}
    )
    root.attrib |= {"role": "img", "font-family": "system-ui, sans-serif", "font-size": "12"}
    _add(root, "title", title)
    _add(root, "rect", width=width, height=height, fill="#fff")
    return root


def outline(edges: Sequence[float], heights: Sequence[float]) -> list[Point]:
    """Returns the corners of a histogram."""
    tops = [
        (edges[index + side], height) for index, height in enumerate(heights) for side in (0, 1)
    ]
    return [(edges[0], 0), *tops, (edges[-1], 0)]


def _draw_shape(parent: Element, style: Style, pixels: Sequence[tuple[float, float]]) -> None:
    spots = [f"{x:.1f} {y:.1f}" for x, y in pixels]
    marker = _MARKERS.get(style.shape)
    steps = "".join(f"M{spot}{marker}" for spot in spots) if marker else "M" + "L".join(spots)
    path = _add(parent, "path", d=steps, opacity=f"{style.opacity:g}", data_series=style.label)
    if style.shape in ("line", "dashes", "cross", "tick"):
        path.attrib |= {
            "fill": "none",
            "stroke": style.colour,
            "stroke-width": "1.8",
            "stroke-linejoin": "round",
        }
        path.attrib |= {"stroke-dasharray": "5 3"} if style.shape == "dashes" else {}
    else:
        path.attrib |= {"fill": style.colour} | (
            {"stroke": "#fff"} if style.shape == "diamond" else {}
        )


def _draw_sample(parent: Element, style: Style, x: float, y: float) -> None:
    box = [(x - 10, y - 5), (x + 10, y - 5), (x + 10, y + 5), (x - 10, y + 5)]
    line = [(x - 10, y), (x + 10, y)]
    _draw_shape(
        parent,
        style,
        [(x, y)] if style.shape in _MARKERS else box if style.shape == "area" else line,
    )


def _add(parent: Element, tag: str, text: str | None = None, /, **attributes: object) -> Element:
    spelled = {
        name.replace("_", "-"): f"{value:.1f}"
        if isinstance(value, float)
        else _NOT_XML.sub(" ", str(value))
        for name, value in attributes.items()
    }
    element = SubElement(parent, tag, spelled)
    element.text = text and _NOT_XML.sub(" ", text)
    return element


def _is_finite(place: Place) -> bool:
    return isinstance(place, str) or math.isfinite(place)


def _measure(text: str) -> float:
    return cell_len(text) * _CHAR_WIDTH


def _clip(text: str, room: float) -> str:
    return (
        text
        if _measure(text) <= room
        else set_cell_size(text, max(1, int(room / _CHAR_WIDTH) - 1)).rstrip() + "…"
    )
