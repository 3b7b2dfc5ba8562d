import os
import subprocess
import sys

from regsweep.core.imports import list_imports
from regsweep.core.package import package_files
from regsweep.core.provenance import digest_files, package_digest
from regsweep.export.bundle import ENTRY, gather_sources, write_bundle
from support import ROOT

TRAINING_LIBRARIES = ["pytorch_lightning", "lightning", "hydra", "omegaconf", "optuna", "regsweep"]
TRAINING_PARTS = ("trainers/", "study/", "executors/", "commands/", "tracking/", "results/")


def test_the_code_hash_covers_every_source_file_wherever_it_lies():
    source = ROOT / "src/regsweep"
    files = {}
    for folder, _, names in os.walk(source):
        for path in (source / folder / name for name in names if name.endswith(".py")):
            files[path.relative_to(source).as_posix()] = path
    assert {"api.py", "core/provenance.py", "data/read/table.py"} < files.keys()
    assert package_digest() == digest_files(files)
    assert package_digest() != digest_files(files | {"report/page.py": b"# another"})


def test_a_bundle_holds_nothing_that_trains_and_imports_without_it(tmp_path):
    sources = gather_sources()
    assert [name for name in sources if name.startswith(TRAINING_PARTS)] == []
    files = package_files()
    for name in sources.keys() - {"__init__.py"}:
        imported = {
            parts[0] for parts in list_imports(files[name], ("bundle", *name.split("/")[:-1]))
        }
        assert imported.isdisjoint(TRAINING_LIBRARIES), name
    bundle = write_bundle(sources, tmp_path / "code")
    code = (
        f"import sys; sys.modules.update(dict.fromkeys({TRAINING_LIBRARIES})); "
        f"sys.path.insert(0, {str(bundle)!r}); from {bundle.stem}.{ENTRY} import _load_pyfunc"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
