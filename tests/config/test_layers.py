"""Files take their turns as they do in Hydra."""

import hydra
import pytest
from omegaconf import OmegaConf

from configs import load, refusal, write
from regsweep.config.keys import flatten, lookup

BOTH_WAYS = pytest.mark.parametrize(
    "source", [{"config_dir": "mine"}, {"files": ["mine/config.yaml"]}], ids=["folder", "file"]
)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@BOTH_WAYS
@pytest.mark.parametrize(
    "defaults",
    ["[common, _self_]", "[_self_, common]", "[_self_, {reg: strong}, {optional local: none}]"],
)
def test_a_defaults_list_gives_what_hydra_gives(tmp_path, source, defaults):
    write(
        {
            "mine/config.yaml": f"defaults: {defaults}\nseed: 1\nout: r${{seed}}\nreg: {{l2: 0.1}}",
            "mine/common.yaml": "defaults: [deeper@train, _self_]\nseed: 2\nreg: {l1: 0.3}",
            "mine/deeper.yaml": "epochs: 7\npatience: ${.epochs}",
            "mine/reg/strong.yaml": "l2: 0.5",
        }
    )
    with hydra.initialize_config_dir(str(tmp_path / "mine"), version_base="1.3"):
        expected = flatten(OmegaConf.to_container(hydra.compose("config"), resolve=True))
    tree = load(**source).model_dump()
    assert {key: lookup(tree, key) for key in expected} == expected


@BOTH_WAYS
def test_an_included_file_may_use_dotted_keys_and_short_forms(source):
    write(
        {
            "mine/config.yaml": "defaults: [common]",
            "mine/common.yaml": "data: rows.csv\nreg.l2: 0.1\nspace: dropout_rule",
        }
    )
    assert load(**source) == load("data=rows.csv", "reg.l2=0.1", "space=dropout_rule")


def test_a_users_option_after_self_has_the_last_word_and_a_built_in_one_never():
    write(
        {
            "mine/config.yaml": "defaults: [_self_, {model: wide}, {search: default}]\n"
            "model: {hidden: [8]}\nsearch: {trials: 3}",
            "mine/model/wide.yaml": "defaults: [mlp, _self_]\nhidden: [512]",
        }
    )
    config = load(config_dir="mine")
    assert (config.model.hidden, config.search.trials) == ([512], 3)
    assert load("model=convnet", config_dir="mine").model.name == "convnet"


def test_a_word_chooses_an_option_of_the_users_own_group():
    write({"mine/reg/strong.yaml": "l2: 0.5", "mine/reg/weak.yaml": "l2: 0.01"})
    assert load("+reg=strong", config_dir="mine").reg.l2 == 0.5
    write({"mine/config.yaml": "defaults: [{reg: strong}]"})
    assert load("reg=weak", config_dir="mine").reg.l2 == 0.01


def test_a_missing_or_ambiguous_include_is_named():
    write({"a/x.yaml": "defaults: [common]", "b/y.yaml": "defaults: [common]"})
    assert "In a/x.yaml: Could not load 'common'" in refusal(files=["a/x.yaml"])
    write({"a/common.yaml": "seed: 1", "b/common.yaml": "seed: 2"})
    assert "rename one" in refusal(files=["a/x.yaml", "b/y.yaml"])


def test_a_number_as_an_arguments_key_is_refused_since_it_would_be_stored_as_text():
    write({"mine.yaml": "model: {source: 'n.py:N', args: {weights: {0: 1.5}}}"})
    assert "model.args.weights has the key 0" in refusal(files=["mine.yaml"])


def test_a_mandatory_value_must_be_given():
    write({"mine.yaml": "model: {source: 'net.py:Net', args: {width: '???'}}"})
    assert "model.args.width is ???" in refusal(files=["mine.yaml"])
    assert load("model.args.width=3", files=["mine.yaml"]).model.args == {"width": 3}


def test_an_arguments_dotted_names_and_empty_mappings_stay_whole():
    write({"mine.yaml": "model: {source: 'n.py:N', args: {rates: {layer.0: 1}, extra: {}}}"})
    assert load(files=["mine.yaml"]).model.args == {"rates": {"layer.0": 1}, "extra": {}}
