"""Joins the studies of a comparison over values, and measures the differences between values."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from ..config import Config
from ..config.keys import flatten
from ..results.comparison import Comparison, Row, judge_row
from ..results.study import Study
from .confirm.held_out import HeldOutRows, Tested
from .confirm.testing import paired_difference

# Each arm's scores by seed and test row under its number, and the rows' `clusters`.
TERMS = "study/terms.safetensors"
_TRAINING_SECTIONS = {"seed", "metric", "data", "model", "reg", "train", "lightning"}

Terms = dict[str, np.ndarray]


def write_terms(out: Path, tests: Sequence[Tested | None], rows: HeldOutRows) -> None:
    tensors = {str(index): tested.terms for index, tested in enumerate(tests) if tested}
    if rows.clusters is not None:
        tensors["clusters"] = rows.clusters
    (out / TERMS).parent.mkdir(parents=True, exist_ok=True)
    contiguous = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    (out / TERMS).write_bytes(safetensors.numpy.save(contiguous))


def join_parts(parts: Sequence[tuple[Study, Path]]) -> Comparison:
    """Returns all parts' rows, each with its difference from the same arm at the first value."""
    first, first_out = parts[0]
    assert first.comparison
    first_terms = _read_terms(first_out)
    rows = list(first.comparison.rows)
    level = 1 - 0.05 / (len(rows) * max(1, len(parts) - 1))
    for study, out in parts[1:]:
        assert study.comparison
        terms = _read_terms(out) if _share_test_rows(first, study) else {}
        changes = _find_changes(first.config, study.config)
        for index, row in enumerate(study.comparison.rows):
            row = row.model_copy(update={"changes": changes})
            rows.append(_add_difference(row, str(index), terms, first_terms, level, study))
    has_differences = any(row.across for row in rows)
    return first.comparison.model_copy(
        update={"rows": rows, "level_across": level if has_differences else None}
    )


def _read_terms(out: Path) -> Terms:
    """A study that an earlier release made has none."""
    return safetensors.numpy.load_file(out / TERMS) if (out / TERMS).is_file() else {}


def _share_test_rows(first: Study, second: Study) -> bool:
    if first.objective != second.objective:
        return False
    if first.data.test_digest is None:
        return first.data.digest == second.data.digest
    return first.data.test_digest == second.data.test_digest


def _add_difference(
    row: Row, name: str, terms: Terms, reference: Terms, level: float, study: Study
) -> Row:
    if name not in terms or name not in reference or terms[name].shape != reference[name].shape:
        return row
    across = paired_difference(terms[name], reference[name], terms.get("clusters"), level)
    verdict = judge_row(across, study.objective)
    return row.model_copy(update={"across": across, "verdict_across": verdict})


def _find_changes(first: Config, other: Config) -> dict[str, Any]:
    before = flatten(first.model_dump(mode="json", include=_TRAINING_SECTIONS))
    after = flatten(other.model_dump(mode="json", include=_TRAINING_SECTIONS))
    return {key: value for key, value in after.items() if before.get(key) != value}
