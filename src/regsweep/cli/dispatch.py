"""A function for each command. Each validates its settings before it imports anything slow."""

import re
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import yaml

from ..config.compose import Composed, compose, load_config
from ..config.files import ConfigFile, is_yaml, read_file
from ..config.interpolation import escape
from ..config.overrides import parse_words
from ..config.printing import to_settings
from ..core.environment import map_texts
from ..tracking.redact import redact
from .dvc_stage import guard_stage

if TYPE_CHECKING:
    from ..study.session import Request


def sweep(arguments: Namespace, typed: str) -> None:
    def run(request: "Request") -> Path | None:
        from ..commands import sweep

        if arguments.dry_run:
            sweep.dry_run(request)
            return None
        return sweep.sweep(request)

    _start_study(run, arguments, typed)


def train(arguments: Namespace, typed: str) -> None:
    def run(request: "Request") -> Path:
        from ..commands import sweep

        return sweep.train(request)

    _start_study(run, arguments, typed, {"confirm.seeds": 0})


def compare(arguments: Namespace, typed: str) -> None:
    def run(request: "Request") -> Path:
        from ..commands.compare import compare

        return compare(request)

    _start_study(run, arguments, typed)


def predict(arguments: Namespace, typed: str) -> None:
    values = parse_words(arguments.words)
    from ..commands.predict import predict_file

    n_rows = predict_file(Path(arguments.out), arguments.file, arguments.output, values)
    print(f"Wrote {n_rows:,} predictions to {arguments.output}")


def replay(arguments: Namespace, typed: str) -> int:
    values = parse_words(arguments.words)
    out = Path(arguments.out)
    trial = arguments.trial
    from ..commands.replay import replay
    from ..study.terminal import Terminal

    if out.exists() or not re.fullmatch("[0-9a-f]{32}", arguments.out):
        matches = replay(out, Terminal(), values, trial, arguments.all)
        return 0 if matches else 1
    from ..tracking.fetch import fetch_study

    tracking = load_config(
        {key: value for key, value in values.items() if key.startswith("tracking.")}
    ).tracking
    with TemporaryDirectory() as scratch:
        out, run_trial = fetch_study(arguments.out, tracking, Path(scratch))
        trial = run_trial if trial is None else trial
        matches = replay(out, Terminal(), values, trial, arguments.all, f"run {arguments.out}")
    return 0 if matches else 1


def sync(arguments: Namespace, typed: str) -> None:
    config = load_config(parse_words(arguments.words))
    from ..tracking.sync import sync_folder

    sync_folder(Path(arguments.out), config, print)


def ui(arguments: Namespace, typed: str) -> int:
    config = load_config(parse_words(arguments.words))
    from ..tracking.ui import serve_ui

    return serve_ui(config.tracking, arguments.port)


def report(arguments: Namespace, typed: str) -> None:
    from ..report.page import write_report

    print(write_report(Path(arguments.out)))


def _start_study(
    run: Callable[["Request"], Path | None],
    arguments: Namespace,
    typed: str,
    defaults: dict[str, Any] | None = None,
) -> None:
    composed = _compose(arguments, defaults or {})
    if arguments.cfg:
        settings = map_texts(to_settings(composed.config), redact)
        print(yaml.safe_dump(settings, sort_keys=False, allow_unicode=True), end="")
        return
    with guard_stage(composed) as check_files_read:
        command = f"regsweep {arguments.command}"
        print(f"{command}: reading the data and starting the workers", flush=True)
        from ..study.session import Request
        from ..study.terminal import Terminal

        out = run(Request(composed.config, Terminal(), typed, started=arguments.started))
        if out:
            check_files_read(out)


def _compose(arguments: Namespace, defaults: dict[str, Any]) -> Composed:
    names = [word for word in arguments.words if is_yaml(word) and "=" not in word]
    values = parse_words([word for word in arguments.words if word not in names])
    paths = [Path(name) for name in (arguments.config, *names) if name]
    files = [_read_config_file(path) for path in paths]
    if defaults:
        files.insert(0, ConfigFile(defaults))
    return compose(values, arguments.config_dir, files)


def _read_config_file(path: Path) -> ConfigFile:
    file = read_file(path)
    # best.yaml holds no absolute paths; the record beside it does. Reading that is slow to import.
    if not (path.parent / "run.json").is_file():
        return file
    from ..results.folder import read_provenance
    from ..results.portable import locate_files

    provenance = read_provenance(path.parent)
    if provenance is None:
        return file
    return replace(file, values=file.values | escape(locate_files(file.values, provenance)))
