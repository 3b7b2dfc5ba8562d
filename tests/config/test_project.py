"""`project=`, on a copy of examples/hydra_project."""

import shutil
from pathlib import Path

import hydra
import pytest
from omegaconf import OmegaConf

from configs import load, refusal, write
from regsweep.config.project_keys import own_overrides
from regsweep.config.sources import user_files
from support import ROOT, UNTRACKED, read_summary

PROJECT = "project=configs/train.yaml"


@pytest.fixture(autouse=True)
def in_the_example(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples/hydra_project", tmp_path / "project"))
    monkeypatch.delenv("PROJECT_ROOT", raising=False)


def append(name, text):
    Path(name).write_text(Path(name).read_text() + text)


def assert_as_hydra_composes(config, words):
    with hydra.initialize_config_dir(str(Path("configs").resolve()), version_base="1.3"):
        theirs = hydra.compose("train", words)
    for name in ("model", "data"):
        node = OmegaConf.to_container(theirs[name], resolve=True)
        del node["_target_"]
        assert getattr(config, name).args == node
    assert config.train.epochs == theirs.trainer.max_epochs


def test_the_nodes_become_settings():
    config = load(PROJECT)
    assert_as_hydra_composes(config, [])
    assert config.model.source == "spirals/module.py:Classifier"
    assert config.data.source == "spirals/data.py:Spirals"
    assert config.lightning.trainer == {"gradient_clip_val": 1.0}
    assert config.lightning.callbacks["early_stopping"]["patience"] == 20
    assert (config.metric, config.lightning.direction) == ("val/loss", "min")
    assert config.space == load("model=a.py:A", "data=a.py:B").space


@pytest.mark.parametrize(
    "words",
    [
        ["experiment=long"],
        ["model=wide", "lr=0.5", "data.n_inputs=4"],
        ["experiment=long", "model=small", "trainer.max_epochs=3", "model.optimizer.lr=0.2"],
    ],
)
def test_the_words_of_the_users_own_command_mean_the_same(words):
    assert_as_hydra_composes(load(PROJECT, *words), words)


def test_the_users_interpolations_follow_a_trials_values_and_lead_back():
    config = load(
        PROJECT,
        "model=wide",
        "model.args.net.dropout=0.3",
        "space.project.args.lr=[0.1,0.2]",
        "space.data.args.n_inputs=[3,4]",
        "space.train.epochs=[5,6]",
        "space.train.batch_size=[8,16]",
    )
    params = {"project.args.lr": 0.2, "data.args.n_inputs": 3, "train.epochs": 6}
    params |= {"train.batch_size": 8, "reg.l2": 0.1}
    trial = config.with_values(params)
    args = trial.setting.model.args
    assert (args["optimizer"]["lr"], args["net"]["n_inputs"], args["scheduler"]["T_max"]) == (
        0.2,
        3,
        6,
    )
    assert trial.setting.data_args["batch_size"] == 8
    assert config.train.epochs == 40
    assert_as_hydra_composes(trial, own_overrides(config, params))


def test_regsweeps_overlays_and_interpolations_reach_the_project():
    config = load(
        PROJECT, "experiment=quick", "data.args.n_inputs=${search.trials}", "out=r${seed}"
    )
    assert config.model.args["scheduler"]["T_max"] == config.train.epochs == 5
    assert config.model.args["net"]["n_inputs"] == 6


def test_the_file_of_a_nested_target_is_part_of_the_users_code():
    assert "spirals/net.py" in user_files(load(PROJECT))


def test_a_group_can_be_switched_off_or_added():
    write({"configs/extra/deep.yaml": "# @package _global_\nlr: 0.7"})
    config = load(PROJECT, "~callbacks", "+extra=deep")
    assert (config.lightning.callbacks, config.model.args["optimizer"]["lr"]) == ({}, 0.7)
    assert_as_hydra_composes(config, own_overrides(config, {}))


def test_the_root_is_supplied_and_a_secret_stays_a_reference(monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "letmein99")
    append("configs/train.yaml", "paths: {rows: '${oc.env:PROJECT_ROOT}/data', unused: '${a:b}'}\n")
    append("configs/train.yaml", "login: ${oc.env:HF_TOKEN}\n")
    append("configs/data/spirals.yaml", "folder: ${paths.rows}\ntoken: ${login}\nraw: \\${a}\n")
    args = load(PROJECT).data.args
    assert (args["folder"], args["token"], args["raw"]) == ("./data", "${oc.env:HF_TOKEN}", "${a}")


def test_the_users_own_resolver_works_on_a_value_that_is_set():
    append("configs/model/small.yaml", "peak: ${tenfold:${lr}}\n")
    assert "project.resolvers=FILE" in refusal(PROJECT)
    register = "OmegaConf.register_new_resolver('tenfold', lambda x: 10 * x)"
    write({"resolvers.py": f"from omegaconf import OmegaConf\n{register}"})
    words = [PROJECT, "project.resolvers=resolvers.py"]
    assert load(*words, "lr=2").model.args["peak"] == 20
    assert "model.peak is computed from lr" in refusal(*words, "space.lr=[1,2]")
    OmegaConf.clear_resolver("tenfold")


def test_a_key_that_only_the_users_script_reads_is_refused():
    append("configs/train.yaml", "ckpt_path: null\n")
    assert "ckpt_path has no effect" in refusal(PROJECT, "ckpt_path=last.ckpt")


def test_a_key_below_an_interpolated_node_can_be_set_and_searched():
    append("configs/train.yaml", "head: {width: 4, rate: '${lr}'}\n")
    append("configs/model/small.yaml", "head: ${head}\n")
    config = load(PROJECT, "model.head.bias=true", "space.model.head.width=[1,2]", "space.lr=[3,4]")
    trial = config.with_values({"model.args.head.width": 2, "project.args.lr": 3})
    assert trial.model.args["head"] == {"width": 2, "rate": 3, "bias": True}


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("project=configs/trian.yaml", "there is no such .yaml file"),
        ("model=wid", "did you mean wide?"),
        ("experiment=lng", "did you mean long?"),
        ("trainer=gpu", "Could not find 'trainer/gpu'"),
        ("project.args.lrr=1", "has no key lrr; did you mean lr?"),
        ("project.nodes.model=net", "project.nodes.model=KEY"),
        ("model._target_=nowhere.Net", "there is no file nowhere.py"),
    ],
)
def test_a_mistake_is_named(word, message):
    assert message in refusal(PROJECT, word)


def test_the_example_is_swept_with_no_glue(inline, monkeypatch):
    monkeypatch.chdir("project")
    words = ["trainer.max_epochs=2", "search.trials=2", "search.baseline_trials=0"]
    words += ["confirm.seeds=0", "space.data.jitter=[0.1,0.2]", "space.lr=[0.02,0.03]"]
    inline.run("sweep", PROJECT, *words, UNTRACKED, "out=out")
    settings = [job.snapshots[0].member.setting for job in inline.trained]
    assert {setting.data_args["jitter"] for setting in settings} & {0.1, 0.2}
    assert {setting.model.args["optimizer"]["lr"] for setting in settings} & {0.02, 0.03}
    assert read_summary(Path("out"))["exported"]["test"]["test/acc"] > 0.7
    assert load(files=["out/best.yaml"]).model.args["scheduler"]["T_max"] == 2
