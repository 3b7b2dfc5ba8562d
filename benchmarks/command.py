"""Runs regsweep's command line, and notes when each line of its output arrives."""

import json
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Timing:
    """In seconds. `working` runs from the start of training until the process has ended.

    Attributes:
        driver_cpu: What the driver used while working: search, tracking, export and report.
        driver_megabytes: The driver's peak resident memory.
        busy: The share of the machine's cores that was in use while working.
    """

    first_line: float
    startup: float
    working: float
    driver_cpu: float
    driver_megabytes: float
    busy: float
    summary: dict
    training_began: float


def cpu_seconds(pid):
    times = psutil.Process(pid).cpu_times()
    return times.user + times.system


def time_regsweep(words, folder: Path, command="sweep") -> Timing:
    start = time.time()
    first_line = None
    lines = []
    process = subprocess.Popen(
        [sys.executable, "-m", "regsweep", command, *words, "out=out"],
        cwd=folder,
        stdout=subprocess.PIPE,
        text=True,
    )
    training = used_before = kilobytes = 0.0
    for line in process.stdout:
        lines.append(line)
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        kilobytes = float(peak[1]) if peak else kilobytes
        first_line = first_line or time.time() - start
        if line.startswith("Expected time"):
            training = time.time()
            used_before = cpu_seconds(process.pid)
            psutil.cpu_percent()
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)  # leaves its own CPU times readable
    end = time.time()
    busy = psutil.cpu_percent() / 100
    used = cpu_seconds(process.pid)
    if process.wait():
        raise SystemExit("".join(lines))
    summary = json.loads((folder / "out/summary.json").read_text())
    return Timing(
        first_line=first_line,
        startup=training - start,
        working=end - training,
        driver_cpu=used - used_before,
        driver_megabytes=kilobytes / 1024,
        busy=busy,
        summary=summary,
        training_began=training,
    )
