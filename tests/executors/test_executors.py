"""What every executor must do, and how Ray's refuses what it cannot."""

import shlex
import signal
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from ray_support import is_alive, isolated, kill_family, require_ray, wait_until
from regsweep.config.compose import load_config
from regsweep.config.member import Member
from regsweep.core.environment import expand
from regsweep.core.errors import InputError
from regsweep.executors.base import Failure, capture_failure, describe_death
from regsweep.executors.start import start_executor
from regsweep.scoring.objective import Objective
from regsweep.trainers.jobs import Snapshot, TrainJob
from regsweep.trainers.progress import Progress
from support import REGSWEEP, TINY, UNTRACKED, random_dataset

PROBE = f"{Path(__file__).with_name('probe.py')}:Probe"
LOG_LOSS = Objective(name="log_loss", higher_is_better=False)


@pytest.fixture(scope="module", params=["local", "ray"])
def name(request):
    if request.param == "ray":
        require_ray()
    return request.param


def start(name, folder, environment, **settings):
    config = load_config({"executor": name, "workers": 1, "model": PROBE} | settings)
    with pytest.MonkeyPatch.context() as patch:
        if name == "ray":  # all of Ray descends from the one Python that the executor starts
            require_ray()
            python = folder / "python"
            python.write_text(f'#!/bin/sh\nexec {shlex.join(isolated(sys.executable))} "$@"\n')
            python.chmod(0o755)
            patch.setattr(sys, "executable", str(python))
        patch.delenv("RAY_ADDRESS", raising=False)
        patch.setattr(tempfile, "tempdir", None)  # so that it reads TMPDIR again
        for variable, value in environment.items():
            patch.setenv(variable, value)
        return start_executor(config)


@pytest.fixture(scope="module")
def executor(name, tmp_path_factory):
    folder = tmp_path_factory.mktemp("a temporary folder with a path as long as macOS's" * 2)
    executor = start(name, folder, {"TMPDIR": str(folder)}, device="cpu")
    with closing(executor):
        yield executor
        executor.close()  # and a second time


@pytest.fixture
def shared(executor, tmp_path):
    return executor.share(random_dataset(), tmp_path / "dataset")


def fresh(values):
    member = Member(
        run="test", setting=load_config({"train.epochs": 4} | values).setting, seed=0, fold=0
    )
    return Snapshot(member, Progress(), None)


def train(executor, shared, snapshot, until=4):
    return executor.submit(TrainJob((snapshot,), until, LOG_LOSS), shared).result(timeout=240)


def probe(executor, shared, act):
    return train(executor, shared, fresh({"model": PROBE, "model.args.act": act}))


def test_it_has_the_workers_that_were_asked_for(executor):
    assert (executor.n_workers, executor.device) == (1, "cpu")


def test_training_in_two_jobs_gives_the_bytes_of_one(executor, shared):
    untrained = fresh({"model.hidden": [8]})
    (whole,) = train(executor, shared, untrained)
    (half,) = train(executor, shared, untrained, until=2)
    assert half.progress.epochs == 2
    assert (whole.progress.epochs, whole.progress.status) == (4, "finished")
    assert tuple(train(executor, shared, half)) == (whole,)


def test_a_job_runs_on_one_thread_that_flushes_denormals_and_its_exception_is_a_failure(
    executor, shared
):
    failure = probe(executor, shared, "report")
    assert failure.reason.startswith("ValueError: 1 thread, 0.0, 1073741824 (probe.py, line ")
    assert not failure.is_lost


def test_a_shared_value_is_loaded_once_and_never_mistaken_for_another(executor, shared, tmp_path):
    other = executor.share(random_dataset(n_rows=60), tmp_path / "other")
    reports = [
        probe(executor, handle, "count").reason.partition(" (")[0]
        for handle in (shared, shared, other)
    ]
    assert reports == [f"ValueError: use {use} rows" for use in ("1 of 50", "2 of 50", "1 of 60")]


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        ("import", "No module named 'a_library_that_is_not_installed' (probe.py, line "),
        ("exit", "SystemExit: usage: train.py (probe.py, line "),
    ],
)
def test_an_import_error_or_an_exit_is_named_and_spares_the_worker(executor, shared, act, cause):
    failure = probe(executor, shared, act)
    assert cause in failure.reason
    assert not failure.is_lost


@pytest.mark.parametrize(
    ("kind", "library"),
    [
        ("local", "torch"),
        ("local", "numpy"),
        pytest.param("ray", "torch", marks=pytest.mark.system),
    ],
)
def test_a_library_that_a_worker_cannot_import_is_named(kind, library, tmp_path, monkeypatch):
    broken = tmp_path / f"{library}.py"
    broken.write_text("raise ImportError('libcudnn.so.9: cannot open it')")
    monkeypatch.syspath_prepend(tmp_path)
    with closing(start(kind, tmp_path, {}, device="cpu")) as executor:
        try:
            shared = executor.share(random_dataset(), tmp_path / "dataset")
            failure = train(executor, shared, fresh({}))
            assert failure.is_fatal
            reason = failure.reason
        except InputError as refusal:
            reason = str(refusal)
    assert reason.startswith("a worker cannot start")
    assert f"ImportError: libcudnn.so.9: cannot open it ({broken}, line 1)" in reason


def test_a_library_that_crashes_on_import_stops_the_study(tmp_path, monkeypatch):
    (tmp_path / "torch.py").write_text("import signal; signal.raise_signal(signal.SIGILL)")
    monkeypatch.syspath_prepend(tmp_path)
    with closing(start("local", tmp_path, {}, device="cpu")) as executor:
        shared = executor.share(random_dataset(), tmp_path / "dataset")
        failures = [train(executor, shared, fresh({})) for _ in range(2)]
    assert failures[0] == failures[1]
    assert failures[0].is_fatal
    assert "while importing" in failures[0].reason
    assert "Illegal instruction" in failures[0].reason


@pytest.mark.parametrize("kind", [ValueError, InputError])
def test_a_secret_in_an_error_does_not_leave_the_worker(kind, monkeypatch):
    monkeypatch.setenv("A_PASSWORD", "two  words")

    def connect():
        raise kind(f"cannot log in with {expand('${oc.env:A_PASSWORD}')}")

    assert "cannot log in with ${oc.env:A_PASSWORD}" in capture_failure(connect).reason


def test_only_a_kill_is_put_down_to_memory():
    assert "memory" in describe_death(-signal.SIGKILL).reason
    assert "memory" not in describe_death(-signal.SIGSEGV).reason
    assert "code 3" in describe_death(3).reason


def test_a_dead_worker_is_reported_lost_and_replaced(name, executor, shared):
    failure = probe(executor, shared, "crash")
    assert isinstance(failure, Failure) and failure.is_lost
    assert ("Segmentation fault" if name == "local" else "crashed") in failure.reason
    (trained,) = train(executor, shared, fresh({"model.hidden": [8]}))
    assert trained.progress.status == "finished"


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=lambda ending: ending.name)
@pytest.mark.parametrize("kind", ["local", pytest.param("ray", marks=pytest.mark.system)])
def test_a_busy_worker_ends_with_its_driver(kind, ending, tmp_path, monkeypatch):
    if kind == "ray":
        require_ray()
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    tiny = [word for word in TINY if not word.startswith("model.hidden")]
    command = [*REGSWEEP, "sweep", *tiny, UNTRACKED, f"executor={kind}", "workers=1"]
    command += [f"model={PROBE}", "model.args.act=hang"]
    driver = psutil.Popen(
        isolated(*command) if kind == "ray" else command, cwd=tmp_path, stderr=subprocess.PIPE
    )
    family = []
    try:
        wait_until(lambda: (tmp_path / "hanging").exists() or driver.poll() is not None)
        family = driver.children(recursive=True)
        driver.send_signal(ending)
        errors = driver.communicate(timeout=60)[1].decode()
        if ending == signal.SIGTERM:
            assert driver.returncode == 143
            assert errors == "regsweep: stopped; the same command resumes it\n"
        assert family
        wait_until(lambda: not any(map(is_alive, family)), seconds=30)
    finally:
        for process in filter(is_alive, family):
            process.kill()
        kill_family(driver)


def test_a_missing_ray_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match=r"Ray is not installed; run `pip install ray`"):
        start_executor(load_config({"executor": "ray"}))


@pytest.mark.parametrize("address", ["localhost", "ray://localhost:10001", "localhost:99999"])
def test_an_address_that_is_not_a_heads_is_refused(address, monkeypatch):
    require_ray()
    monkeypatch.setenv("RAY_ADDRESS", address)
    with pytest.raises(InputError, match=f"RAY_ADDRESS={address}: give the head's HOST:PORT"):
        start_executor(load_config({"executor": "ray"}))


def test_an_unreachable_cluster_gets_one_line(tmp_path):
    require_ray()
    command = isolated(
        *REGSWEEP, "sweep", UNTRACKED, "executor=ray", "executor.address=127.0.0.1:6379"
    )
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2
    assert line.startswith(
        "regsweep: error: cannot join a Ray cluster at 127.0.0.1:6379 (Connection refused); "
    )
