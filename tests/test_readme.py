"""The README's commands, in its order, and the manual's links and reference."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from regsweep.config import Config
from regsweep.tracking import ui
from support import ROOT, TINY, UNTRACKED, read_summary

SMALL = [*TINY, "search.trials=2", "data.folds=1", "workers=1", UNTRACKED]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def readme_commands():
    blocks = re.findall(
        r"^```\w*\n(.*?)^```", (ROOT / "README.md").read_text(), re.DOTALL | re.MULTILINE
    )
    return [shlex.split(line, comments=True) for block in blocks for line in block.splitlines()]


def recipe_of(target):
    """Returns what make would run once .venv is built."""
    words = ["make", "--silent", "--dry-run", "--old-file=.venv/.ready", target, "ARGS="]
    return shlex.split(
        subprocess.run(words, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    )


def test_the_readmes_commands_run(inline, tiny_sweep, monkeypatch):
    for name in ("src", "examples"):
        Path(name).symlink_to(ROOT / name)
    shutil.copy(tiny_sweep.parent / "mlflow.db", ".")
    # The tests of tracking start the real server.
    monkeypatch.setattr(ui, "_run_server", lambda *_: None)
    printed = ""
    for command in readme_commands():
        match command:
            case ["make", "sweep"]:
                subprocess.run([sys.executable, *recipe_of("sweep")[1:], *SMALL], check=True)
            case ["make", "test"]:
                assert recipe_of("test")[:3] == [".venv/bin/python", "-m", "pytest"]
            case ["source", ".venv/bin/activate"]:
                pass
            case ["python", "-m", "src.sweep", *settings]:
                printed += inline.run("sweep", *settings, *SMALL)
            case ["python", script]:
                subprocess.run([sys.executable, script], check=True)
            case ["regsweep", "ui"]:
                printed += inline.run("ui", "--port=0")
            case ["regsweep", *words]:
                printed += inline.run(*words)
            case _:
                pytest.fail(f"this test cannot run the README's {shlex.join(command)}")
    (digits,) = Path("runs").glob("digits-*")
    assert {read_summary(out)["verdict"] for out in (digits, Path("runs/churn"))} <= {
        "better",
        "unclear",
        "worse",
    }
    assert (
        pd.read_csv("predictions.csv")["prediction"] == pd.read_csv("churn.csv")["Churn"]
    ).mean() > 0.6
    assert "MATCH: the scores" in printed and "Starting the MLflow UI" in printed


def test_the_reference_has_a_row_for_every_key_and_for_no_other():
    keys = (
        (ROOT / "docs/configuration.md")
        .read_text()
        .partition("## Keys")[2]
        .partition("## Spaces")[0]
    )
    listed = {
        key
        for cell in re.findall(r"^\|(.*?)\|", keys, re.MULTILINE)
        for key in re.findall("`(.*?)`", cell)
    }
    known = {re.sub(r"^(space|compare\.arms)\..*", r"\1", key) for key in Config.dotted_keys()} - {
        "auto",
        "links",
        "project.set_keys",
    }
    assert listed == known | {"data", "model", "executor", "project"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()
    ] == []
