"""Names a table's columns, alike in training and in prediction, and finds them by those names."""

from collections.abc import Iterable, Sequence

import pandas as pd

from ...core.errors import InputError
from .cells import fold, tidy


def flat_name(label: object) -> str:
    """Returns a column's label as one name: ("price", "mean") becomes price_mean."""
    if isinstance(label, tuple):
        return "_".join(filter(None, map(tidy, label)))
    return tidy(label)


def name_columns(header: Iterable[object]) -> list[str]:
    """Tidies names, and makes blank and repeated ones distinct."""
    names: dict[str, None] = {}
    n_repeats: dict[str, int] = {}
    for position, label in enumerate(header):
        name = stem = flat_name(label) or f"column{position}"
        while name in names:
            n_repeats[stem] = n_repeats.get(stem, 0) + 1
            name = f"{stem}.{n_repeats[stem]}"
        names[name] = None
    return list(names)


def locate(names: Sequence[str], present: Sequence[str]) -> list[int | None]:
    """Returns each name's position. Letter case counts only where it tells two names apart."""
    exact = {name: position for position, name in enumerate(present)}
    if all(name in exact for name in names):
        return [exact[name] for name in names]
    wanted = set(names)
    spare: dict[str, int] = {}
    for position, name in enumerate(present):
        if name not in wanted:  # with both `x` and `X` wanted, one must not stand in for the other
            spare.setdefault(fold(name), position)
    return [exact.get(name, spare.get(fold(name))) for name in names]


def select(rows: pd.DataFrame, names: Sequence[str], where: str = "the rows") -> pd.DataFrame:
    """Returns the named columns, under those names and in that order."""
    positions = locate(names, name_columns(rows.columns))
    absent = [name for name, position in zip(names, positions, strict=True) if position is None]
    if absent:
        more = f" and {len(absent) - 10} more" if len(absent) > 10 else ""
        raise InputError(f"missing from {where}: column {', '.join(absent[:10])}{more}; add it")
    return rows.iloc[:, positions].set_axis(list(names), axis=1)
