"""What was understood about the data, as a record and as the text printed before training."""

from collections.abc import Iterable
from shlex import quote
from typing import Literal

from pydantic import Field

from ..core.record import Record
from .dataset import Task

Label = bool | int | float | str


class Dependence(Record):
    """Rows that are not independent: they share a subject, or form a series in time.

    Attributes:
        key: The setting under `data` that splits such rows soundly.
        is_applied: The rows were split as that setting would, though the user left it `auto`.
        text: A sentence that names the column and the setting.
    """

    column: str
    key: Literal["group", "time"]
    is_applied: bool
    text: str

    @property
    def override(self) -> str:
        return quote(f"data.{self.key}={self.column}")


class Reading(Record):
    """What a reader found, before the rows are split.

    Attributes:
        name: The built-in set's name or the file's stem.
        classes: The user's own labels, in class-number order. Empty for regression.
        columns: The kind of each input column of a table.
        left_out: The reason for each column that is not an input.
        file_columns: Every column of a table in order, which names the columns of a later file
            without a header.
        n_dropped: Rows without a target.
        notes: Guesses and repairs that the user should know of.
        dependences: What would make a random split leak.
    """

    name: str
    task: Task
    target: str | None = None
    classes: tuple[Label, ...] = ()
    columns: dict[str, str] = Field(default_factory=dict)
    left_out: dict[str, str] = Field(default_factory=dict)
    file_columns: tuple[str, ...] = ()
    n_dropped: int = 0
    notes: tuple[str, ...] = ()
    dependences: tuple[Dependence, ...] = ()


class DataDescription(Reading):
    """The data of a study. With no times or absolute paths in it, equal data gives equal bytes.

    Attributes:
        digest: SHA-256 of the used columns' names and cells, the labels and the splits.
        test_digest: SHA-256 of the test rows' cells and targets alone. None where it is unknown.
        class_counts: The rows of each class, test rows aside.
        input_shape: Empty if the rows come from the user's own dataloaders.
        n_train: The training rows of the largest fold.
        n_val: The validation rows of all folds together.
        split: How the rows were divided, in words.
        n_duplicates: Rows that repeat an earlier row, target included.
        leaks: Sentences that name the columns which nearly give the target away.
        leaking_columns: The columns that those sentences are about.
        rotates: As in `Dataset`.
    """

    task: Task | Literal["own"]  # type: ignore[assignment]
    digest: str
    test_digest: str | None = None
    class_counts: tuple[int, ...]
    input_shape: tuple[int, ...]
    n_train: int
    n_val: int
    n_test: int
    n_folds: int
    split: str
    n_duplicates: int
    leaks: tuple[str, ...]
    leaking_columns: tuple[str, ...] = ()
    rotates: bool = False

    def lines(self) -> list[str]:
        """Returns the short plain text that is printed before training."""
        if not self.input_shape:
            return [f"Data: {self.name}; {self.split}"]
        return [
            *self._task_lines(),
            self._rows_line(),
            *self._column_lines(),
            *self._note_lines(),
            *(f"Warning: {dependence.text}" for dependence in self.dependences),
            *(f"Warning: {leak}" for leak in self.leaks),
        ]

    def _task_lines(self) -> list[str]:
        target = f" of {self.target}" if self.target else ""
        shape = "x".join(map(str, self.input_shape))
        lines = [f"Data: {self.name}, {self.task}{target}, {shape} inputs"]
        if self.classes:
            pairs = zip(self.classes, self.class_counts, strict=True)
            counted = [f"{label} ({count:,})" for label, count in pairs]
            lines.append(f"Classes ({len(self.classes)}): {shorten(counted, 10)}")
        return lines

    def count_rows(self) -> str:
        """Says how many rows there are, and what they are for."""
        if self.n_folds > 1:
            n_learning = sum(self.class_counts) or self.n_val
            learning = f"{n_learning:,} for {self.n_folds}-fold cross-validation"
        else:
            n_learning = self.n_train + self.n_val
            learning = f"{self.n_train:,} for training, {self.n_val:,} for validation"
        return f"{n_learning + self.n_test:,} rows: {learning}, {self.n_test:,} for testing"

    def _rows_line(self) -> str:
        line = f"{self.count_rows()}; {self.split}"
        if self.rotates:
            line += "; the seeds take the folds in turn"
        return line

    def _column_lines(self) -> list[str]:
        lines = []
        for kind, names in _by_value(self.columns):
            lines.append(f"{kind.capitalize()} columns ({len(names)}): {shorten(names)}")
        for reason, names in _by_value(self.left_out):
            lines.append(f"Left out, {reason}: {shorten(names)}")
        return lines

    def _note_lines(self) -> list[str]:
        lines = []
        if self.n_dropped:
            lines.append(f"Dropped rows without a target: {self.n_dropped:,}")
        if self.n_duplicates:
            lines.append(f"Duplicate rows: {self.n_duplicates:,}")
        notes = self.notes
        if len(notes) > 12:
            notes = (*notes[:10], f"and {len(notes) - 10} more notes")
        return lines + [f"Note: {note}" for note in notes]


def shorten(items: Iterable[object], limit: int = 20) -> str:
    """Lists the first items, and counts the rest."""
    words = [str(item) for item in items]
    listed = ", ".join(words[:limit])
    if len(words) > limit:
        return f"{listed} and {len(words) - limit:,} more"
    return listed


def _by_value(mapping: dict[str, str]) -> Iterable[tuple[str, list[str]]]:
    groups: dict[str, list[str]] = {}
    for name, value in mapping.items():
        groups.setdefault(value, []).append(name)
    return groups.items()
