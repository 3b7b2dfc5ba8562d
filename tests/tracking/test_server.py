"""Against a real MLflow server on loopback, which is the one that `regsweep ui` starts."""

import shutil
import signal
import socket
import subprocess
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest
import requests
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from regsweep.analysis.answer import answer_for
from regsweep.core.errors import RegsweepError
from regsweep.results import folder
from regsweep.results.runs import rank_key
from regsweep.tracking import tracker as tracker_module
from regsweep.tracking.address import Address
from regsweep.tracking.connection import connect
from regsweep.tracking.environment import import_mlflow
from regsweep.tracking.fetch import fetch_study
from regsweep.tracking.sync import sync_folder
from regsweep.tracking.tracker import Tracker
from regsweep.tracking.views import STUDIES, view_link
from support import REGSWEEP


@pytest.fixture(scope="module")
def server(tiny_sweep, tmp_path_factory, wait_for):
    home = shutil.copytree(tiny_sweep.parent, tmp_path_factory.mktemp("served") / "a copy")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    process = subprocess.Popen([*REGSWEEP, "ui", "--port", str(port)], cwd=home)

    def is_up():
        assert process.poll() is None
        with suppress(requests.ConnectionError):
            return requests.get(f"{url}/health").ok

    try:
        wait_for(is_up)
        yield url
        children = psutil.Process(process.pid).children(recursive=True)
    finally:
        process.send_signal(signal.SIGINT)
        process.wait()
    assert psutil.wait_procs(children, timeout=30)[1] == []


class Relay(BaseHTTPRequestHandler):
    """Passes requests on to the real server, unless the test has it fail as networks do."""

    protocol_version = "HTTP/1.1"

    def setup(self):
        super().setup()
        self.server.connections.append(self)

    def relay(self):
        link = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        link.is_answering.wait()
        self.close_connection = link.is_down or self in link.stale
        if self.close_connection:
            return
        if refusal := link.refuse(self):
            status, seconds = refusal
            self.send_response(status)
            if seconds:
                self.send_header("Retry-After", str(seconds))
            self.send_header("Content-Length", "0")
            self.end_headers()
            return
        headers = {name: value for name, value in self.headers.items() if name != "Host"}
        answer = requests.request(self.command, link.target + self.path, data=body, headers=headers)
        if link.lose_answer_to and self.path.endswith(link.lose_answer_to):
            link.is_down = True
            link.lose_answer_to = None
            self.close_connection = True
            return
        self.send_response(answer.status_code)
        self.send_header("Content-Length", str(len(answer.content)))
        self.end_headers()
        self.wfile.write(answer.content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay

    def log_message(self, *arguments):
        pass


@pytest.fixture
def link(server, project, request):
    """Points the project at the server, by way of a relay and with a password."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as link:
        link.target = server
        link.is_down = False
        link.lose_answer_to = None
        link.is_answering = threading.Event()
        link.connections = []
        link.stale = []
        link.refuse = lambda request: None
        link.is_answering.set()
        threading.Thread(target=link.serve_forever, args=[0.05], daemon=True).start()
        uri = f"http://ann:s3cret@127.0.0.1:{link.server_port}"
        project.settings = {"tracking.uri": uri, "tracking.experiment": request.node.name}
        project.keep_runs(project.study.runs[:4])
        yield link
        link.is_answering.set()
        link.shutdown()
    assert not any("s3cret" in line for line in project.said)


@pytest.mark.parametrize("request_path", ["runs/create", "runs/log-batch"])
def test_after_an_outage_each_run_arrives_once(
    project, link, wait_for, request_path, capfd, tmp_path
):
    project.settings["export.register_as"] = request_path.replace("/", "-")
    client = project.client
    with closing(project.start_tracker()) as tracker:
        wait_for(lambda: project.tracked(client).parent)
        wait_for(lambda: project.tracked(client).parent.inputs.dataset_inputs)
        link.lose_answer_to = request_path
        for run in project.study.runs:
            tracker.update(run)
        wait_for(lambda: project.said)
        link.is_down = False
        wait_for(lambda: len(project.said) == 2)
        assert len(project.tracked(client).children) == 4
        tracker.finish(project.out)
    parent = project.assert_mirrored().parent
    assert "Training goes on" in project.said[0] and "working again" in project.said[1]
    assert project.said[2:] == [
        f"Registered the model as {project.config.export.register_as}, version 1."
    ]
    fetched, _ = fetch_study(parent.info.run_id, project.config.tracking, tmp_path / "fetched")
    assert folder.read_study(fetched) == project.study
    assert capfd.readouterr() == ("", "")


def count_finished(tracker):
    runs = list(tracker._mirror.runs.values()) if tracker._mirror else []
    return sum(run.status == "FINISHED" for run in runs)


def test_connections_that_were_cut_while_idle_do_not_spoil_the_end(project, link, wait_for):
    with closing(project.start_tracker()) as tracker:
        for run in project.study.runs:
            tracker.update(run)
        wait_for(lambda: count_finished(tracker) == 4)
        link.stale = list(link.connections)
        tracker.finish(project.out)
    assert len(link.stale) >= 3 and project.said == []
    project.assert_mirrored()


def test_a_silent_server_holds_up_nothing_and_sync_catches_up(project, link, wait_for, monkeypatch):
    monkeypatch.setattr(tracker_module, "_PATIENCE", 0.2)
    monkeypatch.setattr(tracker_module, "_CLOSING", 0.2)
    link.is_answering.clear()
    with closing(project.start_tracker()) as tracker:
        for run in project.study.runs:
            tracker.update(run)
        wait_for(lambda: project.said)
        tracker.finish(project.out)
    assert "(no answer)" in project.said[0]
    assert "to catch up, run: regsweep sync out" in project.said[1]
    link.is_down = True
    link.is_answering.set()
    with pytest.raises(RegsweepError, match=r"MLflow at http://\*\*\*@127\.0\.0\.1"):
        sync_folder(project.out, project.config, project.said.append)
    tracker._thread.join()
    link.is_down = False
    sync_folder(project.out, project.config, project.said.append)
    project.assert_mirrored()


def refusing(status, path, n_times, seconds=None):
    """Returns a rule for the relay, and the times of the requests that it applies to."""
    times = []

    def refuse(request):
        if path in request.path:
            times.append(time.monotonic())
            if len(times) <= n_times:
                return status, seconds
        return None

    return refuse, times


@pytest.mark.parametrize(
    ("status", "path"),
    [(429, "get-by-name"), (503, "runs/create"), (502, "mlflow-artifacts/artifacts/")],
)
def test_sync_outlasts_a_busy_server(project, link, status, path):
    link.refuse, times = refusing(status, path, n_times=2)
    sync_folder(project.out, project.config, project.said.append)
    assert len(times) > 2
    project.assert_mirrored()


def test_sync_waits_as_long_as_it_is_asked_to(project, link):
    link.refuse, times = refusing(429, "get-by-name", n_times=1, seconds=1)
    sync_folder(project.out, project.config, project.said.append)
    assert times[1] - times[0] >= 1


def test_sync_does_not_repeat_what_was_forbidden(project, link):
    link.refuse, times = refusing(403, "get-by-name", n_times=99)
    with pytest.raises(RegsweepError, match="403"):
        sync_folder(project.out, project.config, project.said.append)
    assert len(times) == 1


def test_a_sweep_that_takes_over_the_folder_mid_upload_is_not_mixed_in(project, link, tmp_path):
    project.settings["export.register_as"] = "first"
    expected = contents(project.out)

    def replace_results(request):
        if "runs/create" in request.path and not (tmp_path / "earlier").exists():
            project.out.rename(tmp_path / "earlier")
            for name in expected:
                (project.out / name).parent.mkdir(parents=True, exist_ok=True)
                (project.out / name).write_text("the second sweep's")

    link.refuse = replace_results
    with closing(Tracker(project.config, project.study, project.provenance, print)) as tracker:
        tracker.finish(project.out)
    assert (tmp_path / "earlier").exists()
    parent = project.assert_mirrored().parent
    fetched, _ = fetch_study(parent.info.run_id, project.config.tracking, tmp_path / "fetched")
    download_registered(project.client, "first", fetched / "model")
    assert contents(fetched) == expected


def test_a_registry_on_another_server_gets_the_models_files(project, server, tmp_path, monkeypatch):
    project.keep_runs(project.study.runs[:1])
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", server)
    project.settings = {"export.register_as": "from afar", "tracking.experiment": "afar"}
    for _ in range(2):
        sync_folder(project.out, project.config, project.said.append)
    project.assert_mirrored()
    shutil.rmtree("mlruns")
    registry = connect(Address(server))
    assert len(registry.search_model_versions("name = 'from afar'")) == 1
    download_registered(registry, "from afar", tmp_path / "model")
    assert contents(tmp_path / "model") == contents(project.out / "model")


def download_registered(client, name, into):
    uri = client.get_model_version_download_uri(name, "1")
    assert uri.startswith("mlflow-artifacts:")
    download = import_mlflow().artifacts.download_artifacts
    Path(download(uri, dst_path=f"{into}.part", tracking_uri=client.tracking_uri)).rename(into)


def contents(root):
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.fixture
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless=new", "no-sandbox", "disable-dev-shm-usage", "window-size=1900,1200"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        # MLflow's assistant would have the server look for language models on this machine.
        driver.execute_cdp_cmd("Network.enable", {})
        driver.execute_cdp_cmd("Network.setBlockedURLs", {"urls": ["*/mlflow/assistant/*"]})
        yield driver


def test_the_ui_shows_the_answer_the_ranking_the_model_and_the_report(server, browser, tiny_sweep):
    study = folder.read_study(tiny_sweep)
    headline = answer_for(study).headline
    until = WebDriverWait(browser, 90, ignored_exceptions=[StaleElementReferenceException]).until

    def text():
        return browser.find_element(By.TAG_NAME, "body").text

    def follow(link_text):
        link = (By.PARTIAL_LINK_TEXT, link_text)
        browser.get(until(lambda _: browser.find_element(*link).get_attribute("href")))

    browser.get(f"{server}/{view_link('1', STUDIES)}")
    until(lambda _: "1 matching run" in text() and headline in text())
    follow("digits sweep")
    shown = until(lambda _: browser.find_element(By.XPATH, f"//strong[.='{headline}']"))
    fade = browser.find_element(By.CSS_SELECTOR, "[data-testid=truncation-gradient]").rect
    assert shown.rect["y"] + shown.rect["height"] < fade["y"] + fade["height"] / 2
    parent_page = browser.current_url.partition("?")[0]

    follow("Trials by rank")
    trials = sorted(
        (run for run in study.runs if run.kind == "trial"),
        key=lambda run: rank_key(run, study.objective),
    )
    names = [f"{run.arm} trial {run.trial}" for run in trials]

    def rows_from_the_top():
        links = browser.find_elements(By.PARTIAL_LINK_TEXT, " trial ")
        return [link.text for link in sorted(links, key=lambda link: link.location["y"])]

    until(lambda _: rows_from_the_top() == names)
    first = browser.find_elements(By.CSS_SELECTOR, "[row-index='0'] [col-id]")
    cells = {cell.get_attribute("col-id"): cell.text for cell in first}
    assert cells["metrics.`rank`"] == "1"
    assert float(cells["metrics.`score`"]) == trials[0].value
    assert "tags.`settings`" in cells
    assert "winner" in text()

    browser.get(f"{server}/#/experiments/1/models")
    follow("digits sweep")
    until(lambda _: "trained on digits" in text() and "test_accuracy" in text())

    browser.get(f"{parent_page}/artifacts/{folder.REPORT}")
    browser.switch_to.frame(
        until(lambda _: browser.find_element(By.CSS_SELECTOR, "iframe[src^='blob:']"))
    )
    until(lambda _: "baseline" in text())
