"""What a release stored must open in every later one.

Each numbered folder is a results folder of that format. Never regenerate one. It came from
`regsweep sweep` (or `compare`) on rows.csv, and lacks only the report and the machine's own files.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from regsweep.analysis.wording import format_score
from regsweep.commands import replay
from regsweep.commands.predict import predict_file
from regsweep.report.page import write_report
from regsweep.results import folder
from regsweep.results.study import FORMAT

HERE = Path(__file__).parent


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, tmp_path):
    return shutil.copytree(HERE / str(request.param), tmp_path / "out")


def test_the_study_opens_whole_and_gives_a_report(stored):
    study = folder.read_study(stored)
    assert folder.agrees(
        json.loads((stored / "summary.json").read_text()), study.summary.model_dump()
    )
    assert [run.value for run in study.runs if run.kind == "trial"] == pytest.approx(
        pd.read_csv(stored / "trials.csv").value.tolist()
    )
    assert format_score(study.summary.best.test["rmse"]) in write_report(stored).read_text()


def test_the_model_predicts_what_it_did(stored, tmp_path):
    predict_file(stored, HERE / "rows.csv", tmp_path / "now.csv", {})
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "now.csv"), pd.read_csv(stored / "predictions.csv"), rtol=1e-4
    )


def test_its_files_agree_with_its_record_in_a_replay(stored, tmp_path):
    assert list(replay._check_files(stored, folder.read_study(stored), tmp_path)) == []


def test_its_best_yaml_still_trains(stored, inline):
    shutil.copy(HERE / "rows.csv", ".")
    inline.run("train", stored / "best.yaml", "out=again", "tracking.enabled=false")
    study = folder.read_study(stored)
    # Up to format 2 it held the winning trial's settings, and since then the exported ones.
    chosen = study.summary.best if folder.read_format(stored) < 3 else study.summary.exported
    recorded = next(run for run in study.runs if run.params == chosen.params)
    again = folder.read_study(Path("again")).summary.best
    assert again.search_value == pytest.approx(recorded.value, rel=1e-3)


def test_a_comparison_of_format_1_opens_whole_and_gives_its_table(tmp_path):
    out = shutil.copytree(HERE / "1-compare", tmp_path / "out")
    before = pd.read_csv(out / "comparison.csv")
    write_report(out)
    pd.testing.assert_frame_equal(pd.read_csv(out / "comparison.csv")[before.columns], before)
    assert folder.agrees(
        json.loads((out / "summary.json").read_text()),
        folder.read_study(out).comparison.model_dump(),
    )


def test_a_study_keeps_the_settings_that_it_ran_under():
    config = folder.read_study(HERE / "1").config
    assert (config.search.leeway, config.search.keep, config.data.rotate) == (0, 0.33, False)
