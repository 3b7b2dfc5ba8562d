"""Draws charts as SVG. Labels stay text, so the browser's own fonts show any script."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from xml.etree.ElementTree import tostring

from markupsafe import Markup

from .axes import Axis, Place
from .svg import (
    GREY,
    INK,
    MARKERS,
    Style,
    add,
    clip,
    draw_sample,
    draw_shape,
    measure,
    open_picture,
)

# Charts shrink to fit their column. At this width their text is still legible on a phone.
WIDTH = 380
_MUTED = "#566070"
_GRID = "#e6e9ee"
_SLOT = "#f3f5f8"
_X_SLOT = 40
_Y_SLOT = 19

Point = tuple[Place, Place]


class Chart:
    """A plot to draw series on, the later over the earlier. It leaves out what is not finite."""

    def __init__(
        self,
        title: str,
        x: Axis,
        y: Axis,
        size: tuple[int, int] = (WIDTH, 240),
        legend: Sequence[Style] = (),
    ) -> None:
        self.x = x
        self.y = y
        width, height = size
        y_ticks = [
            (place, clip(text, width * 0.4)) for place, text in y.ticks(max(4, height // 34))
        ]
        widest = max((measure(text) for _, text in y_ticks), default=0)
        self._left = widest + (30 if y.label else 12)
        names = [clip(style.label, width * 0.28) for style in legend]
        right = max((measure(name) + 30 for name in names), default=0) + 14
        self._width = width - self._left - right
        self._height = height - (50 if x.label else 32)
        self._root = open_picture(title, width, height)
        self._frame = add(self._root, "g", transform=f"translate({self._left:.1f} 8)")
        self._draw_x_axis()
        self._draw_y_axis(y_ticks)
        # An inner <svg> cuts off whatever leaves the plot.
        self._plot = add(self._frame, "svg", width=self._width, height=self._height)
        for row, (style, name) in enumerate(zip(legend, names, strict=True)):
            draw_sample(self._frame, style, self._width + 22, 10 + 20 * row)
            add(self._frame, "text", name, x=self._width + 38, y=14 + 20 * row, fill=INK)

    def draw(self, points: Iterable[Point], style: Style, shifts: Sequence[float] = ()) -> None:
        """Draws markers, a line through the points or the area within them, as the style says.

        `shifts` move each point to the right by some pixels.
        """
        pixels = [
            (self._across(x) + shift, self._down(y))
            for (x, y), shift in zip(points, shifts or itertools.repeat(0.0), strict=False)
            if _is_finite(x) and _is_finite(y)
        ]
        if pixels:
            draw_shape(self._frame if style.shape in MARKERS else self._plot, style, pixels)

    def interval(self, row: str, values: tuple[float, float, float], colour: str) -> None:
        """Draws a low end, an estimate and a high end, in a slot of y."""
        low, middle, high = ((value, row) for value in values)
        self.draw([low, high], Style(row, colour, "line"))
        self.draw([low, high], Style(row, colour, "tick"))
        self.draw([middle], Style(row, colour, "diamond"))

    def shade(self, low: float, high: float, style: Style) -> None:
        """Shades the whole height between two values of x, and names that band."""
        start = max(0, self._across(low))
        end = min(self._width, self._across(high))
        draw_shape(
            self._plot, style, [(start, 0), (end, 0), (end, self._height), (start, self._height)]
        )
        add(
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
        draw_shape(
            self._plot, Style(label, INK, "dashes", 0.6), [(across, 0), (across, self._height)]
        )
        shift, anchor = (-6, "end") if across > self._width / 2 else (6, "start")
        halo = {"stroke": "#fff", "stroke_width": 3, "paint_order": "stroke"}
        down = self._height - 7 if at_foot else 13
        add(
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
        frame = self._frame
        height = self._height
        start, _ = self.x.extent(self._width, _X_SLOT)
        if self.x.span and start:
            add(frame, "rect", width=start - 6, height=height, fill=_SLOT)
        ticks = self.x.ticks(max(3, int(self._width // 48)))
        if self.x.span:  # long numbers need more room
            pitch = max([48, *(measure(text) + 16 for _, text in ticks)])
            ticks = self.x.ticks(max(3, int(self._width // pitch)))
        room = math.inf if self.x.span else self._width / max(1, len(ticks))
        for place, text in ticks:
            across = self._across(place)
            add(frame, "path", d=f"M{across:.1f} 0v{height}", stroke=_GRID)
            label = add(
                frame,
                "text",
                clip(text, room),
                x=across,
                y=height + 16,
                fill=_MUTED,
                text_anchor="middle",
            )
            if label.text != text:
                add(label, "title", text)
        add(frame, "path", d=f"M0 {height}h{self._width:.1f}", stroke=GREY)
        label_text = clip(self.x.label, self._width)
        add(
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
            down = self._down(place)
            is_lane = isinstance(place, str) and self.y.span
            paint = {"stroke": _SLOT, "stroke_width": 15} if is_lane else {"stroke": _GRID}
            add(frame, "path", None, d=f"M0 {down:.1f}h{self._width:.1f}", **paint)
            add(frame, "text", text, x=-6, y=down + 4, fill=_MUTED, text_anchor="end")
        turn = f"translate({12 - self._left:.1f} {self._height / 2}) rotate(-90)"
        add(
            frame,
            "text",
            clip(self.y.label, self._height + 16),
            transform=turn,
            fill=INK,
            text_anchor="middle",
        )


def draw_sheets(title: str, sheets: Mapping[str, tuple[str, Sequence[int]]]) -> Markup:
    """Lays out named images, three in a row. Each is an address, and its height and width."""
    height, width = (max(size[axis] for _, size in sheets.values()) + 28 for axis in (0, 1))
    root = open_picture(title, 3 * width, math.ceil(len(sheets) / 3) * height)
    for index, (name, (address, size)) in enumerate(sheets.items()):
        left = index % 3 * width
        top = index // 3 * height
        add(root, "text", clip(name, width - 8), x=left + 1, y=top + 15, fill=INK)
        add(root, "image", href=address, x=left, y=top + 20, height=size[0], width=size[1])
    return Markup(tostring(root, encoding="unicode"))


def outline(edges: Sequence[float], heights: Sequence[float]) -> list[Point]:
    """Returns the corners of a histogram."""
    tops = [
        (edges[index + side], height) for index, height in enumerate(heights) for side in (0, 1)
    ]
    return [(edges[0], 0), *tops, (edges[-1], 0)]


def _is_finite(place: Place) -> bool:
    return isinstance(place, str) or math.isfinite(place)
