"""What a page is made of, and how it becomes HTML. All but `Markup` is escaped."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from PIL import Image

from .svg import BLUE, ORANGE, Style

WINNER = Style("winner", BLUE)
BASELINE = Style("baseline", ORANGE)


@dataclass(frozen=True)
class Text:
    text: str
    is_lead: bool = False


@dataclass(frozen=True)
class Figure:
    title: str
    picture: Markup
    note: str = ""


@dataclass(frozen=True)
class Gallery:
    """Figures in a grid. One that is folded opens on a click."""

    title: str
    caption: str
    figures: Sequence[Figure]
    legend: Sequence[Style] = ()
    n_columns: int = 2
    is_folded: bool = False


@dataclass(frozen=True)
class Table:
    """The first cell of each row names it."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""


@dataclass(frozen=True)
class Facts:
    """Named values, to be read or copied."""

    items: dict[str, str]


@dataclass(frozen=True)
class Matrix:
    """A confusion matrix: a row for each true class."""

    title: str
    caption: str
    labels: Sequence[str]
    counts: list[list[int]]


Block = Text | Gallery | Table | Facts | Matrix


def embed_image(pixels: np.ndarray, description: str) -> Markup:
    """Returns an <img> that holds its own pixels: (height, width, 3), from 0 to 1."""
    return Markup('<img alt="{}" src="{}">').format(description, as_png_address(pixels))


def as_png_address(pixels: np.ndarray) -> str:
    png = io.BytesIO()
    Image.fromarray(np.rint(pixels * 255).astype(np.uint8)).save(png, "PNG")
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"


def draw_bar(share: float, largest: float) -> Markup:
    """Returns a table cell that shows a share as a bar and a number."""
    length = 80 * share / max(largest, 0.25)
    return Markup('<span class="bar"><i style="width: {:.0f}%"></i>{:.0%}</span>').format(
        length, share
    )


def render(template: str, **values: Any) -> bytes:
    # A file name that is not valid Unicode should not cost the report.
    return _environment().get_template(template).render(values).encode(errors="replace")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__.lower()
    return environment
