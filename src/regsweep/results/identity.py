"""A study's identity: all that can change its results, and nothing else."""

import hashlib
import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from ..config import Config
from ..config.keys import flatten
from ..config.secrets import environment_identity
from ..config.section import show
from ..core import provenance
from ..core.files import write_atomically
from ..core.imports import list_imports
from ..core.meaning import digest_meaning
from ..core.package import PACKAGE, package_files
from ..data.description import DataDescription
from .portable import BUDGET_KEYS, FILE_KEYS
from .study import Study

# The keys of `Study.code`: all the bytes of a source, and what its deciding part means.
REGSWEEP = "regsweep"
REGSWEEP_DECIDING = "regsweep, what decides results"
USER = "own"
USER_DECIDING = "own, without comments"

# These show, store, mirror or export results. Any other file counts, so a new one is never missed.
PASSIVE_CODE = (
    "__init__.py",
    "__main__.py",
    "analysis/wording.py",
    "api.py",
    "cli/",
    "commands/closing.py",
    "commands/predict.py",
    "commands/replay.py",
    "core/contents.py",
    "core/files.py",
    "core/provenance.py",
    "executors/ray/",
    "export/",
    "report/",
    "results/folder.py",
    "results/integrity.py",
    "results/migrations.py",
    "results/ownership.py",
    "results/publishing.py",
    "results/scorings.py",
    "results/workspace.py",
    "study/checks.py",
    "study/disk.py",
    "study/earlier.py",
    "study/lifecycle.py",
    "study/plan.py",
    "study/progress.py",
    "study/search/journal.py",
    "study/secret_files.py",
    "study/staging.py",
    "study/terminal.py",
    "tracking/",
)
# Most of this describes a finished study. A module of it counts only if counted code imports it.
_ANALYSIS = "analysis"


def list_deciding_files() -> dict[str, Path]:
    """Returns the files of regsweep that can change a result."""
    files = {
        name: path for name, path in package_files().items() if not name.startswith(PASSIVE_CODE)
    }
    deciding = {name: path for name, path in files.items() if not name.startswith(_ANALYSIS)}
    waiting = [name for name, path in deciding.items() if _ANALYSIS.encode() in path.read_bytes()]
    while waiting:
        importer = waiting.pop()
        for parts in list_imports(files[importer], Path(importer).parent.parts):
            for n_parts in range(1, len(parts) + 1):
                stem = "/".join(parts[:n_parts])
                for name in {f"{stem}.py", f"{stem}/__init__.py"} & files.keys() - deciding.keys():
                    deciding[name] = files[name]
                    waiting.append(name)
    return deciding


@cache
def _digest_deciding_code() -> str:
    """Parsing takes a third of a second, so the answer is kept beside Python's own bytecode."""
    memo = PACKAGE / "__pycache__" / f"deciding-code.{sys.implementation.cache_tag}.txt"
    source = provenance.package_digest()
    with suppress(OSError, ValueError):
        remembered_source, meaning = memo.read_text().split()
        if remembered_source == source:
            return meaning
    files = list_deciding_files()
    meaning = digest_meaning({name: path.read_bytes() for name, path in files.items()})
    with suppress(OSError):
        write_atomically(memo, f"{source} {meaning}")
    return meaning


def digest_code(user_code: Mapping[str, bytes]) -> dict[str, str]:
    """Returns `Study.code`."""
    code = {REGSWEEP: provenance.package_digest(), REGSWEEP_DECIDING: _digest_deciding_code()}
    if user_code:
        code[USER] = provenance.digest_files(user_code)
        code[USER_DECIDING] = digest_meaning(user_code)
    return code


def list_deciding_libraries(config: Config, data: DataDescription) -> list[str]:
    """Names the libraries whose arithmetic or draws reach this study's weights.

    Those that read files are not among them: the data's digest is of what they read.
    """
    names = ["numba", "numpy", "optuna", "pytorch-lightning", "torch"]
    if data.columns:
        names.append("pandas")  # it encodes a table's columns
    if config.search.sampler == "gp":
        names.append("scipy")  # it fits the Gaussian process
    return names


def fingerprint(
    command: str, portable: Config, data: DataDescription, code: Mapping[str, str]
) -> str:
    """Returns a hash of the settings, data, code and libraries that decide a study's results."""
    versions = provenance.library_versions()
    identity = [
        command,
        _deciding_settings(portable),
        environment_identity(portable),
        data.digest,
        code[REGSWEEP_DECIDING],
        code.get(USER_DECIDING),
        {name: versions[name] for name in list_deciding_libraries(portable, data)},
    ]
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:16]


def list_changed_settings(then: Config, now: Config) -> list[str]:
    before = _deciding_settings(then)
    after = _deciding_settings(now)
    return [
        f"{key.replace('space.dimensions.', 'space.')} was {show(before.get(key))}, "
        f"and is {show(after.get(key))}"
        for key in dict.fromkeys([*before, *after])
        if before.get(key) != after.get(key)
    ]


def list_changes(then: Study, now: Study, then_versions: Mapping[str, str]) -> Iterator[str]:
    """Says in what two studies with different fingerprints differ."""
    if REGSWEEP_DECIDING not in then.code:  # its digests and defaults cannot be compared either
        yield "it was trained by an earlier release of regsweep"
        return
    if then.command != now.command:
        yield f"the command was `{then.command}`"
    if then.data.digest != now.data.digest:
        yield "the data or its split has changed"
    if then.code[REGSWEEP_DECIDING] != now.code[REGSWEEP_DECIDING]:
        yield _explain_new_meaning(then, now)
    if then.code.get(USER_DECIDING) != now.code.get(USER_DECIDING):
        yield "your code has changed"
    versions = provenance.library_versions()
    for name in list_deciding_libraries(now.config, now.data):
        if then_versions.get(name, versions[name]) != versions[name]:
            yield f"{name} was {then_versions[name]}, and is {versions[name]}"
    yield from list_changed_settings(then.config, now.config)


def _explain_new_meaning(then: Study, now: Study) -> str:
    if then.code[REGSWEEP] == now.code[REGSWEEP]:
        return "it ran under another version of Python"
    return "the code of regsweep that decides results has changed"


def _deciding_settings(portable: Config) -> dict[str, Any]:
    settings = {}
    for key, value in flatten(portable.model_dump(mode="json")).items():
        if key.endswith(".source") and key in FILE_KEYS:
            settings[key] = value and value.rpartition(":")[2]  # the class, wherever its file lies
        elif key not in FILE_KEYS and not key.startswith((*BUDGET_KEYS, "project.")):
            settings[key] = value
    if "train.base_lr" in portable.auto:  # it then follows the optimiser
        settings["train.base_lr"] = f"auto ({portable.train.base_lr})"
    return settings
