import pytest
import yaml

from regsweep.cli import dispatch
from regsweep.cli.parser import parse_arguments


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["sweep", "-m", "reg.l2=0.1,0.3"], "space.KEY=[a,b]"),
        (["--multirun", "sweep"], "space.KEY=[a,b]"),
        (["train", "--config-name=mine"], "--config FILE.yaml"),
        (["sweep", "-cp", "configs"], "project=FILE.yaml"),
        (["compare", "--info", "defaults"], "--cfg job"),
    ],
)
def test_a_flag_of_hydras_names_our_form(capsys, words, advice):
    with pytest.raises(SystemExit, match="2"):
        parse_arguments(words)
    assert advice in capsys.readouterr().err


def test_cfg_job_prints_the_settings_and_writes_nothing(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = ["sweep", "seed=3", "--cfg", "job", "--resolve", "out=s${seed}"]
    dispatch.sweep(parse_arguments([*words, "tracking.uri=https://me:letmein@localhost"]), "")
    printed = capsys.readouterr().out
    assert yaml.safe_load(printed)["out"] == "s3"
    assert "letmein" not in printed and not list(tmp_path.iterdir())
