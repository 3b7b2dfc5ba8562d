"""Counts how often some test rows have been scored, by any study in or near this folder.

Each scoring has an id, ROWS-FINGERPRINT-REST. A results folder lists all that it knows of in
run.json, and `.regsweep/scorings/` has an empty file for each, so losing either loses nothing.
"""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

from ..data.description import DataDescription
from . import folder
from .publishing import list_earlier
from .study import Study

_SCORINGS = "scorings"


def note_scoring(root: Path, study: Study, circumstances: str) -> None:
    """Notes that a study scores its test rows. To repeat it in equal circumstances is no news."""
    rest = hashlib.sha256(circumstances.encode()).hexdigest()[:16]
    (root / _SCORINGS).mkdir(exist_ok=True)
    (root / _SCORINGS / f"{_name_rows(study.data)}-{study.fingerprint}-{rest}").touch()


def find_scorings(root: Path, out: Path, study: Study) -> tuple[str, ...]:
    """Returns the ids of all known scorings of a study's test rows."""
    rows = _name_rows(study.data)
    found = {path.name for path in (root / _SCORINGS).glob(f"{rows}-*")}
    unlisted = []
    for place in _list_results_folders(out):
        provenance = folder.read_provenance(place)
        if provenance and provenance.scorings:
            found.update(name for name in provenance.scorings if name.startswith(rows))
        elif provenance:
            unlisted.append((place, provenance.id, provenance.n_test_scorings))
        else:
            unlisted.append((place, "", 1))
    # These are of format 1 or 2, or have lost their run.json.
    for place, study_id, count in unlisted:
        other = folder.find_study(place)
        if other and other.runs and _has_same_test_rows(other, study):
            prefix = f"{rows}-{other.fingerprint}"
            if study_id or not any(name.startswith(prefix) for name in found):
                found.update(f"{prefix}-{study_id}.{number}" for number in range(count))
    found.update(f"{rows}-{name}" for name in _list_unpublished_scorings(root))
    return tuple(sorted(found))


def _name_rows(data: DataDescription) -> str:
    return (data.test_digest or data.digest)[:16]


def _has_same_test_rows(other: Study, study: Study) -> bool:
    if other.data.digest == study.data.digest:
        return True
    if other.data.test_digest:
        return other.data.test_digest == study.data.test_digest
    # An earlier release hashed data in its own way, and the folds with it.
    facts = {"name", "target", "classes", "class_counts", "n_test"}
    is_alike = other.data.model_dump(include=facts) == study.data.model_dump(include=facts)
    return is_alike and other.config.data.split_seed == study.config.data.split_seed


def _list_results_folders(out: Path) -> Iterator[Path]:
    places = {out.resolve()}
    for parent in (Path(), Path(folder.RUNS), out.parent):
        places.update(path.parents[1].resolve() for path in parent.glob(f"*/{folder.STUDY}"))
    for place in sorted(places):
        yield place
        yield from list_earlier(place)


def _list_unpublished_scorings(root: Path) -> Iterator[str]:
    """Yields those of unfinished studies of format 2. Which rows they scored is not recorded."""
    for path in root.glob("*/ledger.json"):
        try:
            ledger = json.loads(path.read_bytes())
        except (OSError, ValueError):
            continue
        if ledger.get("format") in (1, 2) and ledger.get("scored_under"):
            yield f"{path.parent.name}-{ledger['id']}.{ledger['n_test_scorings'] - 1}"
