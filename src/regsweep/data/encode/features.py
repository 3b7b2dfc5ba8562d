"""Turns one parsed column into inputs. Each encoding is fitted on training rows, without target."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..table.rows import Words

_CLIP = 3.0
_MAX_ONE_HOT = 32
_CODE_BITS = 16
_DAY_S = 86_400.0
_PERIODS_S = (365.2425 * _DAY_S, 7 * _DAY_S, _DAY_S)


@dataclass(frozen=True)
class NumberEncoding:
    """z = (x − median) / interquartile range, then z / √(1 + (z/3)²), which stays within ±3.

    A blank becomes 0, and gets an indicator if training saw blanks. Where the quartiles coincide,
    the standard deviation is the scale.

    Attributes:
        knots: Between each two, a further input rises from 0 to 1, less its training mean in
            `ramp_means`. This is the piecewise-linear encoding of Gorishniy, Rubachev and Babenko:
            it lets a network follow sharp turns in one column, as trees do.
        low: With `high` and `blank_share`, what training saw. Rows to predict are held against it.
    """

    centre: float
    scale: float
    flags_blanks: bool
    knots: tuple[float, ...] = ()
    ramp_means: tuple[float, ...] = ()
    low: float = 0.0
    high: float = 0.0
    blank_share: float = 0.0

    @classmethod
    def fit(cls, values: np.ndarray, n_bins: int = 0) -> Self:
        return cls.fit_many(values[None], n_bins)[0]

    @classmethod
    def fit_many(cls, columns: np.ndarray, n_bins: int = 0) -> list[Self]:
        """Fits each of (columns, rows)."""
        summaries = quantiles(columns).tolist()
        blank_shares = np.isnan(columns).mean(axis=1).tolist()
        encodings = []
        for values, points, blank_share in zip(columns, summaries, blank_shares, strict=True):
            low, lower_quartile, median, upper_quartile, high = points
            scale = upper_quartile - lower_quartile
            if not scale:
                scale = float(values[np.isfinite(values)].std()) if high > low else 1.0
            knots, means = _fit_ramps(values, n_bins) if n_bins else ((), ())
            flags_blanks = blank_share > 0
            encodings.append(cls(median, scale, flags_blanks, knots, means, low, high, blank_share))
        return encodings

    @property
    def width(self) -> int:
        return 1 + self.flags_blanks + len(self.ramp_means)

    def encode(self, values: np.ndarray) -> np.ndarray:
        """Returns (rows, width)."""
        squashed = squash(values, self.centre, self.scale)
        return np.hstack([squashed[:, None], self.encode_extras(values)])

    def encode_extras(self, values: np.ndarray) -> np.ndarray:
        """Returns the inputs after the first, (rows, width − 1)."""
        is_blank = np.isnan(values)
        flags = is_blank[:, None] if self.flags_blanks else np.empty((len(values), 0))
        if not self.knots:
            return flags
        ramps = _ramps(np.where(is_blank, self.centre, values), self.knots) - self.ramp_means
        return np.hstack([flags, ramps])


def squash(values: np.ndarray, centre: Any, scale: Any) -> np.ndarray:
    """Returns a `NumberEncoding`'s first input, for one column or for several at once."""
    filled = np.where(np.isnan(values), centre, values)
    with np.errstate(over="ignore"):
        z = np.clip((filled - centre) / scale, -1e9, 1e9)
    return z / np.sqrt(1 + np.square(z / _CLIP))


def quantiles(columns: np.ndarray) -> np.ndarray:
    """Returns the least, the quartiles and the greatest of each column's finite values."""
    is_finite = np.isfinite(columns)
    ordered = np.sort(np.where(is_finite, columns, np.nan), axis=1)
    counts = is_finite.sum(axis=1)
    points = np.zeros((len(columns), 5))
    for count in np.unique(counts[counts > 0]):
        alike = counts == count
        points[alike] = np.quantile(ordered[alike, :count], [0, 0.25, 0.5, 0.75, 1], axis=1).T
    return points


def _fit_ramps(values: np.ndarray, n_bins: int) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Returns the knots, and each ramp's mean."""
    finite = values[np.isfinite(values)]
    knots = _place_knots(finite, n_bins)
    means = _ramps(finite, knots).mean(axis=0).tolist() if knots else []
    return knots, tuple(means)


def _place_knots(values: np.ndarray, n_bins: int) -> tuple[float, ...]:
    """Returns quantiles in which a value weighs √count, so that many zeros leave bins to spare."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) > n_bins + 1:
        weights = np.cumsum(np.sqrt(counts))
        distinct = np.unique(
            distinct[np.searchsorted(weights, np.linspace(0, weights[-1], n_bins + 1))]
        )
    return tuple(distinct.tolist()) if len(distinct) > 2 else ()


def _ramps(values: np.ndarray, knots: tuple[float, ...]) -> np.ndarray:
    with np.errstate(over="ignore"):
        return np.clip((values[:, None] - knots[:-1]) / np.diff(knots), 0, 1)


@dataclass(frozen=True)
class DateEncoding:
    """A trend, and a sine and cosine for each of year, week and day that the dates go round."""

    trend: NumberEncoding
    periods: tuple[float, ...]

    @classmethod
    def fit(cls, values: np.ndarray) -> Self:
        seconds = values[np.isfinite(values)]
        span = np.ptp(seconds) if len(seconds) else 0
        periods = tuple(
            period for period in _PERIODS_S if span > period / 2 and np.ptp(seconds % period) > 0
        )
        return cls(NumberEncoding.fit(values), periods)

    @property
    def width(self) -> int:
        return self.trend.width + 2 * len(self.periods)

    def encode(self, values: np.ndarray) -> np.ndarray:
        angles = 2 * np.pi * (values[:, None] / np.array(self.periods) % 1)
        return np.hstack(
            [
                self.trend.encode(values),
                np.nan_to_num(np.sin(angles)),
                np.nan_to_num(np.cos(angles)),
            ]
        )


@dataclass(frozen=True)
class CategoryEncoding:
    """One-hot for the 32 commonest levels; for the others, 16 signs from a hash, and the frequency.

    A blank is a level like any other. A level that training met less than twice is all zeros, so
    that the network has seen what an unknown level looks like.

    Attributes:
        levels: The commonest first.
        n_rows: The training rows, those of rare levels included.
    """

    levels: tuple[str, ...]
    counts: tuple[int, ...]
    n_rows: int

    @classmethod
    def fit(cls, values: Words) -> Self:
        counts = np.bincount(values.codes, minlength=len(values.categories))
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= 2)]
        levels = values.categories[order].tolist()
        return cls(tuple(levels), tuple(counts[order].tolist()), len(values))

    @property
    def width(self) -> int:
        return (
            len(self.levels) if len(self.levels) <= _MAX_ONE_HOT else _MAX_ONE_HOT + _CODE_BITS + 1
        )

    def encode(self, values: Words) -> np.ndarray:
        levels = values.categories
        codes = values.codes
        if len(levels) > len(codes):  # look up only those that occur
            present, codes = np.unique(codes, return_inverse=True)
            levels = levels[present]
        places = [self._places.get(level, -1) for level in levels.tolist()]
        return self._table[np.array(places, np.int64)[codes]]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {level: place for place, level in enumerate(self.levels)}

    @cached_property
    def _table(self) -> np.ndarray:
        """A row for each level, then one of zeros."""
        table = np.zeros((len(self.levels) + 1, self.width), np.float32)
        common = np.arange(min(len(self.levels), _MAX_ONE_HOT))
        table[common, common] = 1
        rare = self.levels[_MAX_ONE_HOT:]
        if rare:
            hashes = b"".join(
                hashlib.sha256(level.encode()).digest()[: _CODE_BITS // 8] for level in rare
            )
            bits = np.unpackbits(np.frombuffer(hashes, np.uint8)).reshape(-1, _CODE_BITS)
            table[_MAX_ONE_HOT:-1, _MAX_ONE_HOT:-1] = bits - 0.5
            table[_MAX_ONE_HOT:-1, -1] = np.log(self.counts[_MAX_ONE_HOT:]) / np.log(
                self.counts[_MAX_ONE_HOT]
            )
        return table


Encoding = NumberEncoding | DateEncoding | CategoryEncoding
ENCODINGS: dict[str, type[Encoding]] = {
    "number": NumberEncoding,
    "boolean": NumberEncoding,
    "date": DateEncoding,
    "category": CategoryEncoding,
}


def encoding_to_json(encoding: Encoding) -> dict[str, Any]:
    """Returns an encoding's fields. `asdict` would copy each, which is slow for thousands."""
    if isinstance(encoding, DateEncoding):
        return {"trend": encoding_to_json(encoding.trend), "periods": encoding.periods}
    return {name: getattr(encoding, name) for name in encoding.__dataclass_fields__}


def encoding_from_json(kind: str, state: dict[str, Any]) -> Encoding:
    """Rebuilds an encoding from its fields."""
    fields: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in state.items()
    }
    if kind == "date":
        fields["trend"] = encoding_from_json("number", state["trend"])
    return ENCODINGS[kind](**fields)
