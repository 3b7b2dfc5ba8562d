import pytest

from regsweep.config.compose import load_config
from regsweep.core.errors import InputError
from regsweep.tracking.address import locate
from regsweep.tracking.connection import explain
from regsweep.tracking.description import as_markdown
from regsweep.tracking.redact import redact
from regsweep.tracking.ui import serve_ui, ui_hint


def tracking(uri=None):
    return load_config({"tracking.uri": uri}).tracking


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("https://ann:s3cret@host:5000/a", "https://***@host:5000/a"),
        ("postgresql+psycopg://ann:p@s/s#1@db/runs", "postgresql+psycopg://***@db/runs"),
        ("https://token@host", "https://***@host"),
        (
            "sweep 'tracking.uri=http://ann:two words@host' seed=1",
            "sweep 'tracking.uri=http://***@host' seed=1",
        ),
        (
            "mysql://db/runs?user=ann&password=s3cret&ssl=1",
            "mysql://db/runs?user=ann&password=***&ssl=1",
        ),
        ('["http://a:b@one","http://c:d@two"]', '["http://***@one","http://***@two"]'),
        ("db://me:${oc.env:PASSWORD}@host/rows?token=${oc.env:TOKEN}", None),
        ("db://${oc.env:USER}:${oc.env:PASSWORD}@host", None),
        ("db://${oc.env:USER}:s3cret@host", "db://***@host"),
        ("http://host:5000 out=ann@work", None),
        ("sqlite:////home/ann@work/mlflow.db", None),
    ],
)
def test_credentials_are_masked_and_nothing_else(text, expected):
    assert redact(text) == redact(redact(text)) == (expected or text)


def test_the_setting_beats_the_variable_which_beats_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DVC_ROOT", raising=False)
    assert locate(tracking()).database == tmp_path / "mlflow.db"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///variable.db")
    assert locate(tracking()).database == tmp_path / "variable.db"
    assert locate(tracking("sqlite:///setting.db")).database == tmp_path / "setting.db"


@pytest.mark.parametrize(
    "uri", ["http://***@host", "http://ann:s3/cret@host", "http://ann:12/s3@host"]
)
def test_a_masked_or_misreadable_uri_is_refused_without_showing_it(uri):
    with pytest.raises(InputError, match=r"tracking\.uri") as caught:
        locate(tracking(uri)).check()
    assert "s3" not in str(caught.value)


@pytest.mark.parametrize("uri", ["./mlruns", "mlflow.db", "file:///runs"])
def test_a_plain_path_is_refused_with_its_advice_whole(uri, monkeypatch):
    with pytest.raises(InputError) as caught:
        locate(tracking(uri)).check()
    assert "tracking.uri=sqlite:///mlflow.db" in explain(caught.value)
    assert explain(caught.value).endswith("to go on with a folder of runs")
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    locate(tracking(uri)).check()


def test_the_hint_leads_to_the_same_store(capsys):
    assert ui_hint(tracking()) == "regsweep ui"
    assert (
        ui_hint(tracking("sqlite:///my runs.db"))
        == "regsweep ui 'tracking.uri=sqlite:///my runs.db'"
    )
    assert ui_hint(tracking("https://ann:s3cret@host/mlflow")) == "https://host/mlflow"
    assert serve_ui(tracking("https://ann:s3cret@host/mlflow"), 5000) == 0
    assert capsys.readouterr().out == "The MLflow UI is at https://host/mlflow\n"


def test_the_ui_makes_no_database_where_there_is_none(tmp_path):
    with pytest.raises(InputError, match="run a sweep here first"):
        serve_ui(tracking(f"sqlite:///{tmp_path}/mlflow.db"), 5000)
    assert not any(tmp_path.iterdir())


def test_names_stay_text_in_a_description():
    assert as_markdown("<b>[a](x)\n*c*") == "&lt;b>&#91;a&#93;(x) &#42;c&#42;"
