"""Writes a table of text for the terminal, Markdown and LaTeX, such that each cell stays text."""

import re
from collections.abc import Sequence

from rich.cells import cell_len

from ..analysis.wording import one_line

Cells = Sequence[Sequence[str]]

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$]")
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # At the start of a row, these would be read as part of the \\ that ends the row before.
    **{character: f"{{{character}}}" for character in "[*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
    "−": "$-$",
    "λ": r"$\lambda$",
}


def to_terminal(rows: Cells, n_left: int) -> list[str]:
    """The first row is the header, and the first `n_left` columns are aligned to the left."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def pad(column: int, cell: str) -> str:
        room = " " * (widths[column] - cell_len(cell))
        return cell + room if column < n_left else room + cell

    return ["  ".join(pad(*item) for item in enumerate(row)).rstrip() for row in cells]


def to_markdown(rows: Cells, n_left: int, caption: str) -> str:
    header, *body = ([_escape_markdown(cell) for cell in row] for row in rows)
    rule = [":--" if column < n_left else "--:" for column in range(len(header))]
    return (
        "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *body))
        + f"\n{_escape_markdown(caption)}\n"
    )


def to_latex(rows: Cells, n_left: int, caption: str) -> str:
    """Returns a table that needs no package. It is centred, also if wider than the text."""
    header, *body = (" & ".join(map(_escape_latex, row)) + r" \\" for row in rows)
    columns = "@{}" + "l" * n_left + "r" * (len(rows[0]) - n_left) + "@{}"
    opening = [r"\begin{table}", r"\footnotesize", r"\setlength{\tabcolsep}{4pt}"]
    opening += [rf"\caption{{{_escape_latex(caption)}}}", r"\label{tab:regsweep}"]
    tabular = [
        rf"\begin{{tabular}}{{{columns}}}",
        r"\hline",
        header,
        r"\hline",
        *body,
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join([*opening, r"\makebox[\linewidth]{%", *tabular, "}", r"\end{table}", ""])


def _escape_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))


def _escape_latex(text: str) -> str:
    escaped = "".join(_LATEX.get(character, character) for character in one_line(text))
    return re.sub(r"(?<!\S)-(?=\d)", "$-$", escaped)
