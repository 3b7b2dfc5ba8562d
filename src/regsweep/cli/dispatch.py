"""A function for each command. Each validates its settings before it imports anything slow."""

import re
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from ..config.compose import load_config
from ..config.overrides import is_yaml, parse_file, parse_words
from .dvc_stage import check_stage_inputs

if TYPE_CHECKING:
    from ..study.session import Request


def sweep(arguments: Namespace, typed: str) -> None:
    request = _request(arguments, typed)
    from ..commands import sweep

    if arguments.dry_run:
        sweep.dry_run(request)
    else:
        sweep.sweep(request)


def train(arguments: Namespace, typed: str) -> None:
    request = _request(arguments, typed, {"confirm.seeds": 0})
    from ..commands import sweep

    sweep.train(request)


def compare(arguments: Namespace, typed: str) -> None:
    request = _request(arguments, typed)
    from ..commands.compare import compare

    compare(request)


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


def _request(arguments: Namespace, typed: str, defaults: dict[str, Any] | None = None) -> "Request":
    files = [Path(word) for word in arguments.words if is_yaml(word) and "=" not in word]
    values = defaults or {}
    for file in [arguments.config, *files] if arguments.config else files:
        values |= _read_config_file(file)
    values |= parse_words([word for word in arguments.words if Path(word) not in files])
    config = load_config(values, arguments.config_dir)
    check_stage_inputs(config)
    print(f"regsweep {arguments.command}: reading the data and starting the workers", flush=True)
    from ..study.session import Request
    from ..study.terminal import Terminal

    return Request(config, Terminal(), typed)


def _read_config_file(path: Path) -> dict[str, Any]:
    from ..results.folder import read_provenance
    from ..results.portable import locate_files

    values = parse_file(path)
    # best.yaml holds no absolute paths; its neighbour does.
    provenance = read_provenance(path.parent)
    if provenance:
        values |= locate_files(values, provenance)
    return values
