import sys
from pathlib import Path

import pytest

from regsweep.core import provenance
from regsweep.core.imports import follow_imports
from regsweep.core.package import PACKAGE, package_files
from regsweep.results import identity
from regsweep.results.folder import read_study
from support import ROOT

# Files that run while a study trains and chooses, each with the reason why it changes no result.
ONLY_WATCHING = (
    *("core/files.py", "results/folder.py", "results/workspace.py"),  # they store it
    *("results/migrations.py",),  # it leaves today's records as they are
    *("core/provenance.py", "results/scorings.py", "results/publishing.py"),  # they describe it
    *("study/terminal.py", "study/progress.py", "analysis/wording.py", "tracking/"),  # show it
    *("study/plan.py", "study/checks.py"),  # they announce it, or refuse it
    *("study/disk.py", "study/lifecycle.py"),  # they delete weights that can be trained again
    *("export/", "core/contents.py"),
)


@pytest.fixture(scope="module")
def deciding():
    return identity.list_deciding_files()


def test_all_that_a_worker_or_the_reading_of_data_can_import_counts(deciding):
    files = package_files()
    del files["__init__.py"]
    for entry in ("trainers/runner.py", "data/load.py", "study/search/sampler.py"):
        left_out = follow_imports(entry, files.get).keys() - deciding.keys()
        assert left_out <= {"core/files.py"}, entry


def test_all_that_runs_while_a_study_searches_and_chooses_counts(inline, deciding, monkeypatch):
    from regsweep.study import lifecycle

    ran = set()
    tune = lifecycle.tune
    stage = lifecycle._stage

    def start(*arguments, **named):
        sys.setprofile(lambda frame, *_: ran.add(frame.f_code.co_filename))
        return tune(*arguments, **named)

    def stop(*arguments):
        sys.setprofile(None)
        stage(*arguments)

    monkeypatch.setattr(lifecycle, "tune", start)
    monkeypatch.setattr(lifecycle, "_stage", stop)
    try:
        inline.sweep("search.trials=3", "train.epochs=2")
    finally:
        sys.setprofile(None)
    ours = {
        Path(path).relative_to(PACKAGE).as_posix() for path in ran if path.startswith(f"{PACKAGE}/")
    }
    assert {"study/search/sampler.py", "study/summarise.py", "regularisers/update.py"} < ours
    assert [name for name in ours - deciding.keys() if not name.startswith(ONLY_WATCHING)] == []


def test_what_only_shows_results_does_not_count(deciding):
    for name in identity.PASSIVE_CODE:
        assert (PACKAGE / name).exists()
    assert not [name for name in deciding if name.startswith(("report/", "tracking/", "cli/"))]
    assert "analysis/evidence.py" not in deciding


@pytest.mark.parametrize(
    ("library", "sampler", "counts"),
    [
        ("scipy", "tpe", False),
        ("mlflow", "tpe", False),
        ("scipy", "gp", True),
        ("torch", "tpe", True),
        ("optuna", "tpe", True),
        ("pandas", "tpe", True),
    ],
)
def test_a_library_counts_only_where_it_decides(library, sampler, counts, monkeypatch):
    study = read_study(ROOT / "tests/formats/2")
    config = study.config.with_values({"search.sampler": sampler})
    code = identity.digest_code({})
    before = identity.fingerprint("sweep", config, study.data, code)
    monkeypatch.setitem(provenance.library_versions(), library, "0.0")
    assert (identity.fingerprint("sweep", config, study.data, code) != before) == counts
