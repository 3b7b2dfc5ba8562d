"""The commands and their arguments. Only the standard library is needed to say what they are."""

import argparse
from importlib import metadata
from pathlib import Path

from .hydra_flags import advise_on_flag

_SETTINGS = """\
common settings (docs/configuration.md has them all):
  data=FILE.csv|FILE.npz|FOLDER|digits|mnist|fashion_mnist
  data.target=COLUMN   data.test_path=FILE   metric=auto|log_loss|accuracy|roc_auc|rmse|...
  model=mlp|convnet|FILE.py:CLASS   model.hidden=[256,256]   project=configs/train.yaml
  search.trials=N   search.timeout=90|10m|2h   confirm.seeds=N   train.epochs=N
  space=default|dropout_rule|FILE.yaml   reg.dropout.hidden=0.5 (setting a searched key fixes it)
  seed=N   out=FOLDER   workers=N   device=auto|cpu|cuda   executor=local|ray   tracking.uri=URI

example:
  regsweep sweep data=churn.csv data.target=Churn
"""


class _Version(argparse.Action):
    """Looks the version up only when asked, since a bare checkout has none."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(f"regsweep {metadata.version('regsweep')}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="regsweep",
        description="Finds which regularisers help a network that overfits, "
        "and whether the gain is real.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        formatter = argparse.RawDescriptionHelpFormatter
        return commands.add_parser(
            name, help=summary, description=summary, formatter_class=formatter
        )

    sweep = add("sweep", "search for the best regularisation, confirm it and export a model")
    _add_settings(sweep)
    sweep.add_argument(
        "--dry-run", action="store_true", help="list what each layer gets, and estimate the time"
    )
    _add_settings(add("train", "train one setting, such as a sweep's best.yaml"))
    _add_settings(add("compare", "tune several named arms on equal budgets, and tabulate them"))
    _add_predict_arguments(add("predict", "predict raw rows with a sweep's model"))
    _add_replay_arguments(add("replay", "retrain what was recorded, and say whether it matches"))
    _add_out(add("report", "rebuild report.html"))
    sync = add("sync", "bring MLflow up to date with a results folder")
    _add_out(sync)
    _add_words(sync, "tracking.uri, tracking.experiment")
    ui = add("ui", "open the MLflow UI on this folder's runs")
    ui.add_argument("--port", type=int, default=5000)
    _add_words(ui, "tracking.uri")
    return parser


def _add_out(command: argparse.ArgumentParser, what: str = "a results folder") -> None:
    command.add_argument("out", metavar="OUT", help=what)


def _add_words(command: argparse.ArgumentParser, what: str) -> None:
    command.add_argument("words", nargs="*", metavar="KEY=VALUE", help=what)


def _add_settings(command: argparse.ArgumentParser) -> None:
    command.epilog = _SETTINGS
    command.add_argument(
        "--config", type=Path, metavar="FILE", help="settings from a YAML file, such as best.yaml"
    )
    command.add_argument(
        "--config-dir", "-cd", type=Path, metavar="FOLDER", help="your own config folder"
    )
    command.add_argument(
        "--cfg", "-c", choices=["job"], help="print the composed settings, and stop"
    )
    # Hydra's users add this to --cfg, which here always resolves.
    command.add_argument("--resolve", action="store_true", help=argparse.SUPPRESS)
    _add_words(command, "settings")


def _add_predict_arguments(command: argparse.ArgumentParser) -> None:
    _add_out(command)
    command.add_argument(
        "file", type=Path, metavar="FILE", help="a table, an .npz file or a folder of images"
    )
    command.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="CSV",
        required=True,
        help="where to write the predictions",
    )
    _add_words(command, "how to read FILE, such as data.separator=';'")


def _add_replay_arguments(command: argparse.ArgumentParser) -> None:
    _add_out(command, "a results folder, or an MLflow run id")
    scope = command.add_mutually_exclusive_group()
    scope.add_argument("--trial", type=int, metavar="N", help="this trial instead of the winner")
    scope.add_argument("--all", action="store_true", help="the whole study, search included")
    _add_words(command, "data.path, workers, tracking.uri and the like")


def parse_arguments(words: list[str]) -> argparse.Namespace:
    parser = build_parser()
    for word in words:
        advice = advise_on_flag(word)
        if advice and words[0] in (word, "sweep", "train", "compare"):
            parser.error(advice)
    arguments, rest = parser.parse_known_args(words or ["--help"])
    # Settings that follow an option are left over.
    if rest and ("words" not in arguments or any(word.startswith("-") for word in rest)):
        message = f"unrecognised arguments: {' '.join(rest)}"
        if "words" in arguments:
            message += "; settings are written as KEY=VALUE, such as search.trials=32"
        parser.error(message)
    arguments.words = [*getattr(arguments, "words", []), *rest]
    return arguments
