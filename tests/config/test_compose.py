import subprocess
import sys

import hydra
import pytest
from hydra.core.utils import JobRuntime

from configs import load
from regsweep.config import OFF, Config
from regsweep.config.auto import fit_to_data
from regsweep.config.compose import load_config
from regsweep.config.files import read_file
from regsweep.config.keys import lookup
from regsweep.config.overrides import parse_words
from regsweep.core.errors import InputError
from support import ROOT, regsweep


@pytest.mark.parametrize(
    ("word", "message"),
    [
        (
            "reg.drpout.hidden=0.5",
            "reg.drpout.hidden=0.5: there is no such setting; did you mean reg.dropout.hidden?",
        ),
        ("+train.epoch=3", "train.epoch=3: there is no such setting; did you mean train.epochs?"),
        ("reg.dropout.hidden=1", "reg.dropout.hidden=1: it should be less than 1"),
        ("reg.l2=-0.1", "reg.l2=-0.1: it should be greater than or equal to 0"),
        ("reg.l2=true", "reg.l2=true: it should be a number"),
        ("reg.l2=nan", "reg.l2=NaN: it should be a finite number"),
        ("reg.dropout.hidden=[0.1,0.2,0.3]", "one for each of 2 hidden layers"),
        (
            "space.reg.l2.low=1",
            "space.reg.l2: the range from low=1 to high=0.01 is empty; make low less than high",
        ),
        ("space.reg.l2.low=0", "a log range must start above 0"),
        (
            "space.reg.dropout.hidden.high=1",
            "space: reg.dropout.hidden=1.0: it should be less than 1",
        ),
        ("space.train.batch_size=[]", "there is nothing to choose from"),
        ("space.train.epoch=[1,2]", "did you mean train.epochs?"),
        ("space.data.folds=[1,2]", "`regsweep compare` repeats a search over any other key"),
        ("data=mnst", "data=mnst: there is no such data; did you mean mnist?"),
        ("train.optimizer=adam", "train.optimizer=adam: it should be 'sgd' or 'adamw'"),
        ("data.folds=0", "data.folds=0: it should be greater than or equal to 1"),
        ("workers=0", "workers=0: it should be greater than or equal to 1"),
        ("confirm.seeds=1", "use 2 or more, or 0 to skip"),
        ("reg.max_norm=0", "it should be greater than 0, or null for none"),
        ("model.hidden=256", "it should be a valid list, as in [256]"),
        ("reg.dropout.hidden.0=0.5", "set the whole list"),
        ("space.recipes=[{reg.dropuot.input:0.1}]", "did you mean reg.dropout.input?"),
        ("space.train.patience={low:2,high:8}", "give the range integer: true"),
        ("trials", "write settings as KEY=VALUE"),
    ],
)
def test_a_bad_setting_gets_one_line_with_key_value_and_remedy(word, message):
    with pytest.raises(InputError) as caught:
        load(word)
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


def test_setting_a_searched_key_fixes_it():
    config = load(
        "reg.dropout.hidden=0.5",
        "reg.l1=0",
        "space.train.batch_size=[32,64]",
        "train.batch_size=16",
    )
    assert (config.reg.dropout.hidden, config.train.batch_size) == (0.5, 16)
    assert load().space.dimensions.keys() - config.space.dimensions.keys() == {
        "reg.dropout.hidden",
        "reg.l1",
    }
    assert "train.batch_size" not in config.space.dimensions


def test_asking_to_search_a_key_outranks_an_earlier_value():
    assert "train.epochs" in load("experiment=quick", "space.train.epochs=[5,10]").space.dimensions
    assert (
        "model.hidden.0"
        in load("model.hidden=[8,8]", "space.model.hidden.0=[4,8]").space.dimensions
    )
    assert (
        load("space.train.batch_size={low:16,high:256}")
        .space.dimensions["train.batch_size"]
        .integer
    )


def test_the_convnet_takes_a_rate_for_each_of_its_default_layers():
    config = fit_to_data(
        load("model=convnet", "reg.dropout.hidden=[0.1,0.2,0.5]"),
        "classification",
        999,
        (1, 8, 8),
        1,
    )
    assert len(config.model.channels + config.model.hidden) == 3


def test_the_base_rate_follows_the_optimiser_unless_it_is_set():
    assert load().with_values({"train.optimizer": "adamw"}).train.base_lr == 0.0003
    assert load("train.base_lr=0.5").with_values({"train.optimizer": "adamw"}).train.base_lr == 0.5


@pytest.mark.parametrize(
    "text", ["my data, (v2)=[final].csv", "данные/客户.csv", "1e3", "a#b&c~d", "a$b{c}"]
)
def test_paths_and_names_need_no_second_layer_of_quotes(text):
    config = load("data=table", f"data.path={text}", f"data.target={text}", f"out={text}")
    assert (config.data.path, config.data.target, config.out) == (text, text, text)


def test_a_users_folder_adds_to_and_overrides_the_built_in_one(tmp_path):
    folder = tmp_path / "my conf, é"
    for name, text in {
        "config.yaml": "defaults:\n  - model: wide\ntrain:\n  epochs: 7\nreg:\n  l1: 0\nseed: 3",
        "model/wide.yaml": "defaults: [mlp, _self_]\nhidden: [512]",
        "space/default.yaml": "reg.l1: [0, 0.1]\nreg:\n  l2: {low: 0.1, high: 0.2}",
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    config = load("seed=4", config_dir=folder)
    assert (config.model.hidden, config.train.epochs, config.seed, config.confirm.seeds) == (
        [512],
        7,
        4,
        5,
    )
    assert list(config.space.dimensions) == ["reg.l2"]


def test_a_space_file_replaces_the_space(tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "model.hidden: [[8], [8, 8]]\nreg.l2: {low: 1e-5, high: 1e-3, log: true}"
    )
    dimensions = load(f"space={tmp_path / 'mine.yaml'}").space.dimensions
    assert (dimensions["model.hidden"].choices, dimensions["reg.l2"].low, len(dimensions)) == (
        [[8], [8, 8]],
        1e-5,
        2,
    )


def test_an_empty_space_file_is_refused(tmp_path):
    (tmp_path / "SPACE.YAML").touch()
    with pytest.raises(InputError, match="the file is empty"):
        load(f"space={tmp_path / 'SPACE.YAML'}")


def test_dvcs_params_change_nothing_until_they_are_set():
    assert load_config(files=[read_file(ROOT / "params.yaml")]) == load("data.path=data")


def test_an_error_is_one_line_and_comes_before_any_slow_import(tmp_path):
    code = "from regsweep.cli import main; import sys; "
    code += "print(main(['sweep', 'reg.l2=-1']), *sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, cwd=tmp_path
    )
    exit_code, *modules = done.stdout.split()
    assert (exit_code, done.stderr) == (
        "2",
        "regsweep: error: reg.l2=-1: it should be greater than or equal to 0\n",
    )
    assert {"torch", "mlflow", "optuna", "pandas", "numpy"}.isdisjoint(modules)
    assert "search.trials" in regsweep("sweep", "--help", cwd=tmp_path).stdout


def test_without_its_dependencies_it_says_how_to_get_them():
    done = subprocess.run(
        [sys.executable, "-S", "-m", "src.sweep"], capture_output=True, text=True, cwd=ROOT
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "make setup" in done.stderr


@pytest.mark.parametrize("key", OFF)
def test_a_regulariser_is_left_to_the_search_and_is_off_in_a_study_that_predates_it(key):
    config = load()
    assert key in config.auto
    stored = config.with_values({key: 0.5}).model_dump()
    section, _, name = key.rpartition(".")
    del lookup(stored, section)[name]
    assert Config.parse(stored) == config


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("[True,1.0]", ["True", "1.0"]),
        ("[0,-1,b]", [0, -1, "b"]),
        ("['a,b',c]", ["a,b", "c"]),
        ("é,b", ["é", "b"]),
    ],
)
def test_a_columns_name_never_turns_into_a_position(text, names):
    assert parse_words([f"data.drop={text}"]) == {"data.drop": names}


def test_a_name_that_yaml_takes_for_false_is_refused(tmp_path):
    (tmp_path / "mine.yaml").write_text("data: {drop: [No]}")
    with pytest.raises(InputError, match=r"data\.drop=false.*in quotes"):
        load_config(files=[read_file(tmp_path / "mine.yaml")])


def test_a_callers_own_hydra_is_left_as_it_was():
    with hydra.initialize(config_path=None, job_name="theirs", version_base="1.2"):
        load()
        assert (str(hydra.version.getbase()), JobRuntime().get("name")) == ("1.2", "theirs")
        assert hydra.compose(overrides=["+a=1"]) == {"a": 1}


@pytest.mark.parametrize("key", ["data", "data.path"])
def test_a_path_alone_chooses_the_kind_of_data(tmp_path, key):
    for path, kind in {"my rows.csv": "table", "x.NPZ": "arrays", str(tmp_path): "images"}.items():
        assert load(f"{key}={path}") == load(f"data={kind}", f"data.path={path}")
    assert load("data=mnist", "data.path=rows.csv").data.name == "mnist"


def test_a_python_file_is_taken_for_the_users_own_code():
    assert load("model=net.py").model.source == "net.py"
