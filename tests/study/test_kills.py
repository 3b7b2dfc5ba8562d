"""Real processes, killed and signalled. `make kill-test` raises the number of kills."""

import math
import os
import random
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from regsweep.tracking.environment import import_mlflow
from support import REGSWEEP, TINY, regsweep, result_bytes

N_KILLS = int(os.environ.get("REGSWEEP_KILLS", 3))
KILLS_PER_SWEEP = 6
SWEEP = ["sweep", *TINY, "out=out", "workers=2"]
LONG = ["sweep", "model.hidden=[512,512]", "train.epochs=2000", "workers=2"]


def start(words, folder):
    return subprocess.Popen(
        [*REGSWEEP, *words], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def wait_until(is_reached, driver=None, seconds=240):
    deadline = time.monotonic() + seconds
    while not is_reached() and (driver is None or driver.poll() is None):
        assert time.monotonic() < deadline
        time.sleep(0.003)


def workers_of(driver):
    found = []
    with suppress(psutil.Error):
        for child in psutil.Process(driver.pid).children(recursive=True):
            with suppress(psutil.Error):
                if "worker import serve" in " ".join(child.cmdline()):
                    found.append(child)
    return found


def assert_all_end(processes):
    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(has_ended, processes)), seconds=30)


def moments(folder):
    """The tiny sweep's phases in order, each with a sign of its start and its rough length."""

    def has(pattern, count=1):
        return lambda: len(list(folder.glob(pattern))) >= count

    members = ".regsweep/*/members/*.json"
    return {
        "starting": (has("*", 0), 1.0),
        "opened": (has(".regsweep/*/ledger.json"), 3.0),
        **{f"search {count}": (has(members, count), 0.05) for count in (1, 3, 6, 9, 12)},
        "confirmation": (has(members, 13), 0.03),
        "testing": (has(".regsweep/*/scratch/test-rows"), 0.02),
        "staging": (has(".regsweep/*/staging/summary.json"), 0.3),
        "publishing": (has("out/*"), 0.002),
        "mirroring": (has("out/summary.json"), 0.5),
    }


@pytest.mark.parametrize("seed", range(math.ceil(N_KILLS / KILLS_PER_SWEEP)))
def test_a_sweep_killed_at_random_moments_ends_with_the_same_bytes(seed, tiny_sweep, tmp_path):
    stream = random.Random(seed)
    phases = moments(tmp_path)
    chosen = stream.sample(list(phases), min(N_KILLS, KILLS_PER_SWEEP))
    driver = None
    n_driver_kills = 0
    for name in sorted(chosen, key=list(phases).index):
        driver = driver or start(SWEEP, tmp_path)
        is_reached, length = phases[name]
        wait_until(is_reached, driver)
        time.sleep(stream.uniform(0, length))
        workers = workers_of(driver)
        if driver.poll() is not None:
            assert driver.returncode == 0, driver.stdout.read()
            print(f"{name}: finished first")
        elif workers and stream.random() < 0.3:
            with suppress(psutil.NoSuchProcess):
                stream.choice(workers).kill()
            print(f"{name}: killed a worker")
            continue
        else:
            driver.kill()
            n_driver_kills += 1
            print(f"{name}: killed the driver")
        driver.communicate()
        assert_all_end(workers)
        driver = None
    driver = driver or start(SWEEP, tmp_path)
    printed, _ = driver.communicate(timeout=300)
    assert driver.returncode == 0, printed
    assert n_driver_kills > 0
    assert result_bytes(tmp_path / "out") == result_bytes(tiny_sweep)

    client = import_mlflow().MlflowClient(f"sqlite:///{tmp_path}/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("regsweep").experiment_id])
    assert {run.info.status for run in runs} == {"FINISHED"}
    assert len({run.info.run_name for run in runs}) == len(runs) == 1 + 12 + 4


@pytest.mark.parametrize(("number", "exit_code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_stops_training_and_says_how_to_resume(number, exit_code, tmp_path):
    driver = start(LONG, tmp_path)
    next(line for line in driver.stdout if "Expected time" in line)
    workers = workers_of(driver)
    sent = time.monotonic()
    driver.send_signal(number)
    printed, _ = driver.communicate(timeout=30)  # the jobs in hand would take longer than this
    print(f"stopped in {time.monotonic() - sent:.1f} s")
    assert driver.returncode == exit_code
    assert len(workers) >= 2
    assert printed.splitlines()[-1] == "regsweep: stopped; the same command resumes it"
    assert "Traceback" not in printed
    assert not list(tmp_path.glob("runs/*/*"))
    assert_all_end(workers)


@pytest.mark.system
def test_different_sweeps_started_together_in_an_empty_folder_all_succeed(tmp_path):
    drivers = [
        start(["sweep", *TINY, "search.trials=1", "workers=1", f"seed={seed}"], tmp_path)
        for seed in (1, 2)
    ]
    for driver in drivers:
        printed, _ = driver.communicate(timeout=300)
        assert driver.returncode == 0, printed
        assert "cannot write" not in printed
        assert "not up to date" not in printed
    assert len(list(tmp_path.glob("runs/*/summary.json"))) == 2


def test_five_workers_under_slurms_variables_give_the_same_bytes(tiny_sweep, tmp_path):
    slurm = {
        "SLURM_NTASKS": "4",
        "SLURM_PROCID": "1",
        "SLURM_JOB_NAME": "job",
        "MLFLOW_RUN_ID": "0" * 32,
    }
    regsweep(*SWEEP, "workers=5", cwd=tmp_path, env=os.environ | slurm)
    assert result_bytes(tmp_path / "out") == result_bytes(tiny_sweep)
