import csv
import shutil
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from regsweep.core.errors import InputError
from regsweep.results import folder
from support import ROOT

STORED = ROOT / "tests/formats/2"


@given(st.text("=+-@\t\r a1"))
def test_no_text_becomes_a_formula(text):
    assert not folder.as_cell(text).startswith(("=", "+", "-", "@", "\t", "\r"))


def test_a_record_may_gain_keys_but_not_change_or_lose_them():
    stored = {"a": [1, {"b": 2}]}
    assert folder.agrees(stored, {"a": (1, {"b": 2, "c": 3}), "d": 4})
    for other in ({"a": [1, {"b": 3}]}, {"a": [1]}, {"a": [1, {}]}):
        assert not folder.agrees(stored, other)


def test_trials_are_ranked_and_keep_their_earlier_columns(tmp_path):
    study = folder.read_study(STORED)
    folder.write_trials(tmp_path / "trials.csv", study)
    assert folder.agrees_with(STORED / "trials.csv", tmp_path / "trials.csv")
    rows = list(csv.DictReader((tmp_path / "trials.csv").read_text().splitlines()))
    assert list(rows[0])[-2:] == ["rank", "chosen"]
    rows.sort(key=lambda row: float(row["value"]))
    assert [row["rank"] for row in rows] == ["1", "2", "3", "4"]
    (chosen,) = (row for row in rows if row["chosen"] == "true")
    assert chosen["arm"] == study.summary.exported.arm


@pytest.mark.parametrize("content", ["", "[]", '{"format": 2}', '{"format": "two"}'])
def test_a_damaged_study_is_named(tmp_path, content):
    out = shutil.copytree(STORED, tmp_path / "out")
    (out / folder.STUDY).write_text(content)
    with pytest.raises(InputError, match=r"study\.json is damaged"):
        folder.read_study(out)
    assert folder.find_study(out) is None


def test_a_folder_has_one_lock_under_any_name_and_it_leaves_no_file(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "link").symlink_to("out")
    entered = threading.Event()

    def enter():
        with folder.locked(tmp_path / "link"):
            entered.set()

    with folder.locked(tmp_path / "out"):
        threading.Thread(target=enter).start()
        assert not entered.wait(0.1)
    assert entered.wait(30)
    assert not list((tmp_path / "out").iterdir())
