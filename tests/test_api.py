import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import regsweep
from export.sweeps import example_sweep
from regsweep.config.space import Choices
from regsweep.data.load import load_data
from support import ROOT, read_summary

BEFORE = """
import logging, signal, torch
logging.basicConfig(level=logging.INFO)
signal.signal(signal.SIGTERM, print)
torch.set_num_threads(3)

def state():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    return handlers, torch.get_num_threads(), logging.root.level, list(logging.root.handlers)

before = state()
"""
AFTER = """
assert state() == before
result.model.predict(table).assign(cultivar=table["cultivar"]).to_csv("predicted.csv")
"""
TABLE = pd.DataFrame(
    {"a": np.arange(40.0) ** 0.5, "b": np.cos(np.arange(40))}, index=np.arange(40)[::-1]
)
LABELS = np.array(["low", "high"]).repeat(20)


class Asked(Exception):
    pass


@pytest.fixture
def request_of(monkeypatch):
    """Returns what `sweep` asks of the workflow, and trains nothing."""

    def stop(request):
        raise Asked(request)

    def request_of(*arguments, **options):
        with pytest.raises(Asked) as asked:
            regsweep.sweep(*arguments, **options)
        return asked.value.args[0]

    monkeypatch.setattr("regsweep.commands.sweep.sweep", stop)
    return request_of


def test_the_example_runs_without_a_main_guard_and_leaves_the_caller_alone(tmp_path):
    (tmp_path / "script.py").write_text(
        BEFORE + (ROOT / "examples/python_api.py").read_text() + AFTER
    )
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=600
    )
    assert (done.returncode, done.stderr) == (0, "")
    predicted = pd.read_csv(tmp_path / "predicted.csv")
    assert (predicted["prediction"] == predicted["cultivar"]).mean() > 0.9
    result = regsweep.load(tmp_path / "runs/wine")
    assert result.summary.model_dump(mode="json") == read_summary(result.out)
    assert result.settings == read_summary(result.out)["exported"]["params"]
    assert result.answer.headline in repr(result)
    assert result.trials["arm"].value_counts().to_dict() == {"regularised": 4, "baseline": 4}
    assert (
        result.trials.set_index("trial")["value"][result.summary.best.trial]
        == result.summary.best.search_value
    )


def test_importing_the_package_imports_no_library():
    libraries = {"numpy", "pandas", "pydantic", "hydra", "torch"}
    code = f"import sys, regsweep; print({libraries} & sys.modules.keys())"
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
        == "set()\n"
    )


@pytest.mark.parametrize(
    ("data", "target"),
    [
        (TABLE.assign(y=LABELS), "y"),
        (TABLE, LABELS),
        (TABLE, pd.Series(LABELS, index=TABLE.index, name="y", dtype="category")),
        (TABLE.to_numpy(), LABELS.tolist()),
    ],
)
def test_each_form_of_data_pairs_rows_with_their_targets(request_of, data, target):
    request = request_of(data, target)
    prepared = load_data(request.config.data, request.given)
    assert prepared.description.classes == ("high", "low")
    x, y = prepared.dataset.x[0], prepared.dataset.y
    assert x.shape[1] == 2
    assert x[y == 0, 0].min() > x[y == 1, 0].max()
    assert list(TABLE) == ["a", "b"]


def test_a_target_may_have_two_levels_or_look_like_an_interpolation(request_of):
    header = pd.MultiIndex.from_tuples([("a", "min"), ("a", "max"), ("y", "${z}")])
    table = TABLE.assign(y=LABELS).set_axis(header, axis=1)
    for arguments in (table, ("y", "${z}")), (table[["a"]], table["y", "${z}"]):
        request = request_of(*arguments)
        description = load_data(request.config.data, request.given).description
        assert (description.target, list(description.columns)) == ("y_${z}", ["a_min", "a_max"])


def test_a_huge_range_is_refused_before_it_is_listed():
    with pytest.raises(regsweep.InputError, match="the limit is 10,000 values"):
        regsweep.sweep(settings={"space.train.epochs": {"choices": range(10**30)}})


def test_a_path_decides_the_kind_of_data(request_of, tmp_path):
    for path, kind in (
        (tmp_path, "images"),
        (tmp_path / "a.npz", "arrays"),
        (tmp_path / "a.xlsx", "table"),
    ):
        data = request_of(path).config.data
        assert (data.name, data.path) == (kind, str(path))
    assert request_of().config.data.name == "digits"


def test_settings_take_pythons_own_values(request_of, tmp_path):
    settings = {
        "model.hidden": (8, np.int64(4)),
        "search": {"trials": np.int64(3)},
        "data.test_path": tmp_path,
        "space.reg.l2": {"choices": [0.1, 0.2]},
    }
    config = request_of(settings=settings, out=tmp_path).config
    assert (config.model.hidden, config.search.trials) == ([8, 4], 3)
    assert config.data.test_path == config.out == str(tmp_path)
    assert config.space.dimensions["reg.l2"] == Choices(choices=[0.1, 0.2])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((TABLE.to_numpy(), "y"), "an array has no named columns"),
        ((TABLE, LABELS[1:]), "one value for each of the 40 rows"),
        ((TABLE, pd.Series(LABELS)), "index is not the table's"),
        ((TABLE, TABLE["a"]), "already has a column a"),
        (("rows.csv", LABELS), "give the name of the target's column"),
    ],
)
def test_unclear_targets_are_refused(arguments, message):
    with pytest.raises(regsweep.InputError, match=message):
        regsweep.sweep(*arguments)


def test_a_result_never_gives_a_later_sweeps_model(tmp_path_factory, tmp_path):
    result = regsweep.load(
        shutil.copytree(example_sweep("table", tmp_path_factory), tmp_path / "out")
    )
    shutil.copytree(example_sweep("arrays", tmp_path_factory), result.out, dirs_exist_ok=True)
    with pytest.raises(regsweep.InputError, match="now holds a later sweep"):
        _ = result.model


def test_a_model_takes_one_row_or_many_and_keeps_the_index(tmp_path_factory):
    out = example_sweep("table", tmp_path_factory)
    model = regsweep.load(out).model
    rows = pd.read_csv(out.parent / "churn.csv").iloc[[7, 3]]
    predicted = model.predict(rows)
    assert list(predicted.index) == [7, 3]
    for row in rows.loc[3], rows.loc[3].to_dict(), [rows.loc[3].to_dict()]:
        assert model.predict(row).iloc[0].tolist() == pytest.approx(
            predicted.loc[3].tolist(), abs=1e-6
        )
