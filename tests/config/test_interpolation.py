import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from configs import load, refusal, write
from regsweep.config.compose import load_config
from regsweep.config.interpolation import escape, resolve
from regsweep.config.printing import to_settings

OWN = "model=net.py:Net"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_an_interpolation_sees_the_last_value_from_any_source():
    write({"mine/config.yaml": "out: runs/s${seed}"})
    for config in (
        load("seed=3", config_dir="mine"),
        load("seed=3", files=["mine/config.yaml"]),
        load("out=runs/s${seed}", "seed=3"),
        load_config({"out": "runs/s${seed}", "seed": 3}),
    ):
        assert config.out == "runs/s3"
    assert load("data.split_seed=${seed}", "seed=4").data.split_seed == 4
    assert load("space.reg.l2.high=${reg.l1}", "reg.l1=0.5").space.dimensions["reg.l2"].high == 0.5
    assert load("out=${hydra:runtime.choices.model}-${data.name}").out == "mlp-digits"


def test_an_ordinary_key_takes_a_variables_value(monkeypatch):
    monkeypatch.setenv("ROWS", "x.npz")
    monkeypatch.setenv("RUN", "7")
    for key in ("data", "data.path"):
        config = load(f"{key}=${{oc.env:ROWS}}", "seed=${oc.env:RUN}")
        assert (config.data.name, config.data.path, config.seed) == ("arrays", "x.npz", 7)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["out=${sede}"], "out=${sede}: Interpolation key 'sede' not found"),
        (["out=${oc.env:NOT_SET_HERE}"], "give a default"),
        (["out=${seed"], "write \\${ for the characters"),
        (["out=${out}"], "in a circle"),
        (["out=e${train.epochs}"], "give train.epochs a value"),
        (["reg.l1=${reg.l2}"], "reg.l1 refers to reg.l2, which has no one value yet"),
        (
            [
                OWN,
                "model.args.a=1",
                "model.args.b=${oc.decode:'${model.args.a}0'}",
                "space.model.args.a=[1,2]",
            ],
            "model.args.b is computed from model.args.a",
        ),
    ],
)
def test_what_cannot_be_resolved_truly_is_refused(words, message):
    assert message in refusal(*words)


def test_an_argument_follows_the_searched_key_that_it_refers_to():
    config = load(
        OWN,
        "model.args={a:1,b:'${.a}',name:'w${model.args.b}-${seed}',steps:['${train.epochs}']}",
        "space.model.args.a=[2,3]",
    )
    args = config.with_values({"model.args.a": 3, "train.epochs": 9}).setting.model.args
    assert args == {"a": 3, "b": 3, "name": "w3-0", "steps": [9]}
    pinned = config.with_values({"model.args.b": 5}).with_values({"model.args.a": 2})
    assert pinned.model.args["b"] == 5


def test_a_key_follows_the_one_that_a_comparison_goes_over():
    config = load("data.split_seed=${seed}", "compare.over=seed", "compare.values=[1,2]")
    assert config.with_values({"seed": 2}).data.split_seed == 2


@given(st.lists(st.sampled_from(["\\", "$", "{", "}", "${", "a", " ", "'"])).map("".join))
def test_an_escaped_text_resolves_to_itself(text):
    assert resolve({"out": escape(text)}, varied=()).tree == {"out": text}


def test_the_printed_config_shows_what_is_left_open():
    config = load(OWN, "model.args.steps=${train.epochs}", "reg.l2=0.1")
    tree = yaml.safe_load(yaml.safe_dump(to_settings(config)))
    assert (tree["reg"]["l1"], tree["reg"]["l2"]) == ("auto", 0.1)
    assert tree["model"]["args"] == {"steps": "${train.epochs}"}
    assert "reg.l1" in tree["space"] and "reg.l2" not in tree["space"]
