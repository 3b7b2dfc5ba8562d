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

from ..results.runs import BASELINE, CURRENT, REGULARISED
from .svg import BLUE, ORANGE, PURPLE, Style

ARM_COLOURS = {REGULARISED: BLUE, BASELINE: ORANGE, CURRENT: PURPLE}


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
    """The first cell of each row names it. On a phone, a wide table becomes a card for each row.

    Attributes:
        marked: The numbers of the rows to highlight.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    marked: Sequence[int] = ()


@dataclass(frozen=True)
class Commands:
    """Named lines, to be pasted into a shell."""

    items: dict[str, str]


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


Block = Text | Gallery | Table | Commands | Facts | Matrix


def embed_image(pixels: np.ndarray, description: str) -> Markup:
    """Returns an <img> that holds its own pixels: (height, width, 3), from 0 to 1."""
    return Markup('<img alt="{}" src="{}">').format(description, as_png_address(pixels))


def as_png_address(pixels: np.ndarray) -> str:
    png = io.BytesIO()
    Image.fromarray(np.rint(pixels * 255).astype(np.uint8)).save(png, "PNG")
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"


def as_code(text: str) -> Markup:
    """Returns a table cell to be copied."""
    return Markup("<code>{}</code>").format(text) if text else Markup("–")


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
