import json
import os
import signal
import socket
import subprocess
import time

import numpy as np
import pandas as pd
import pytest
import requests
from PIL import Image

from export.sweeps import bare_environment
from regsweep import load_model
from regsweep.commands.predict import predict_file
from regsweep.tracking.environment import import_mlflow

pytestmark = pytest.mark.filterwarnings("ignore:column ")  # the awkward rows have stray cells


def load_pyfunc(out):
    return import_mlflow().pyfunc.load_model(str(out / "model"))


@pytest.fixture(scope="module")
def post(table_out, tmp_path_factory):
    """Posts to a real `mlflow models serve`, which cannot import regsweep."""
    folder = tmp_path_factory.mktemp("server")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        "mlflow",
        "models",
        "serve",
        "-m",
        table_out / "model",
        "--env-manager",
        "local",
        "--port",
        str(port),
    ]
    with (folder / "log").open("w") as log, requests.Session() as session:
        session.trust_env = False
        server = subprocess.Popen(
            command,
            cwd=folder,
            env=bare_environment(folder),
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            deadline = time.monotonic() + 300
            while not is_listening(port):
                assert server.poll() is None, (folder / "log").read_text()
                assert time.monotonic() < deadline
                time.sleep(0.2)
            url = f"http://127.0.0.1:{port}/invocations"
            yield lambda body, kind: session.post(
                url, body.encode(), headers={"Content-Type": kind}, timeout=120
            )
        finally:
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def requests_for(rows):
    records = json.loads(rows.to_json(orient="records"))
    payloads = [
        {"dataframe_split": json.loads(rows.to_json(orient="split"))},
        {"dataframe_records": records},
        {"instances": records},
        {"inputs": {name: [record[name] for record in records] for name in rows}},
    ]
    return [
        (rows.to_csv(index=False), "text/csv"),
        *((json.dumps(body), "application/json") for body in payloads),
    ]


def test_predict_pyfunc_and_a_server_agree_on_awkward_rows(table_out, awkward_rows, post, tmp_path):
    awkward_rows.to_csv(tmp_path / "rows.csv", index=False)
    predict_file(table_out, tmp_path / "rows.csv", tmp_path / "p.csv", {})
    expected = pd.read_csv(tmp_path / "p.csv")
    pyfunc = load_pyfunc(table_out)
    assert expected["probability_Yes"].nunique() == 4
    typed = awkward_rows.astype(
        {"Plan": "category", "Support calls": "Int64", "Paperless": "boolean"}
    )
    as_text = awkward_rows.astype("str").fillna("")
    for rows in awkward_rows, typed, as_text, pd.read_csv(tmp_path / "rows.csv"):
        pd.testing.assert_frame_equal(pyfunc.predict(rows), expected, atol=1e-6)
    for rows in awkward_rows, as_text, awkward_rows[1:2], awkward_rows[2:3]:
        for request in requests_for(rows):
            served = pd.DataFrame(post(*request).json()["predictions"], index=rows.index)
            pd.testing.assert_frame_equal(served, expected.loc[rows.index], atol=1e-6)


def test_the_server_names_a_missing_column_and_an_ambiguous_cell(awkward_rows, post):
    cases = {"missing inputs ['Plan']": awkward_rows.drop(columns="Plan")}
    cases["01/02/2023 could start with the day or the month"] = awkward_rows.assign(
        Joined="01/02/2023"
    )
    cases["column Monthly fee: of 4 cells, 4 are no number"] = awkward_rows.assign(
        **{"Monthly fee": "1.2 kg"}
    )
    for message, rows in cases.items():
        response = post(rows.to_csv(index=False), "text/csv")
        assert response.status_code == 400
        assert message in response.json()["message"]


def test_a_request_can_say_how_its_rows_are_to_be_read(awkward_rows, post):
    def predict(rows, **params):
        body = {"dataframe_records": json.loads(rows.to_json(orient="records")), "params": params}
        return post(json.dumps(body), "application/json").json()["predictions"]

    told = awkward_rows.assign(Joined="01/02/2023", Paperless="v2")
    plain = awkward_rows.assign(Joined="2023-02-01", Paperless=None)
    assert predict(told, date_format="day_first", keep=["Paperless"]) == predict(plain)


def test_a_request_can_ask_for_the_warnings(awkward_rows, post):
    rows = json.loads(awkward_rows.to_json(orient="records"))
    rows[-1]["Monthly fee"] = "ask"
    body = {"dataframe_records": rows, "params": {"warnings": True}}
    first, *others = post(json.dumps(body), "application/json").json()["predictions"]
    assert f"column Monthly fee: of {len(rows)} cells" in first["warnings"]
    assert {row["warnings"] for row in others} == {""}


def test_the_signature_names_the_columns(table_out):
    signature = load_pyfunc(table_out).metadata.signature
    assert set(signature.inputs.required_input_names()) == {
        "Joined",
        "Plan",
        "Monthly fee",
        "Support calls",
        "Paperless",
    }
    outputs = {column.name: column.type.name for column in signature.outputs}
    assert outputs == {
        "prediction": "string",
        "probability_No": "double",
        "probability_Yes": "double",
    }


def test_pyfunc_takes_arrays_of_any_number_type_and_refuses_another_width(arrays_out):
    x = np.arange(60).reshape(2, 30) % 3
    pyfunc = load_pyfunc(arrays_out)
    for rows in x, x.astype("float32"), x.tolist(), pd.DataFrame(x):
        pd.testing.assert_frame_equal(
            pyfunc.predict(rows), load_model(arrays_out).predict(x.astype("float64"))
        )
    with pytest.raises(import_mlflow().MlflowException, match="the model takes 30 numbers"):
        pyfunc.predict(np.zeros((2, 31)))


def test_pyfunc_takes_pixels_and_opens_no_file_that_a_client_names(images_out):
    paths = pd.DataFrame({"path": sorted(images_out.parent.glob("bars/*/000.png"))})
    pyfunc = load_pyfunc(images_out)
    pixels = np.stack([np.asarray(Image.open(path)) for path in paths["path"]])
    pd.testing.assert_frame_equal(pyfunc.predict(pixels), pyfunc.get_raw_model().predict(paths))
    with pytest.raises(import_mlflow().MlflowException, match="send pixels, not paths"):
        pyfunc.predict(paths)
