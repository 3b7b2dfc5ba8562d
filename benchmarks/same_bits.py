"""Checks that a change moves no bit: `python -m benchmarks.same_bits COMMIT [STUDY ...]`.

It records small studies with the code of COMMIT, and replays each whole study with the code in
this checkout. Bits depend on the CPU and the libraries, so the studies are recorded here and
not kept in git.
"""

import argparse
import io
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SMALL = "search.trials=8 search.round_size=2 train.epochs=5 confirm.seeds=2 confirm.finalists=1"
STUDIES = {
    "mlp": "sweep model.hidden=[256,24] space.model.activation=[relu,maxout,gelu,tanh] "
    "space.reg.dropout.noise=[bernoulli,gaussian] space.reg.l1_form=[plain,proximal] "
    "space.reg.weight_decay=[0,0.1] space.reg.dropout.widen=[false,true]",
    "table": "sweep data=churn.csv data.target=Churn data.class_weights=true data.folds=2 "
    "export.kind=refit reg.dropout.mc_samples=2 reg.dropout.mask=batch model.hidden=[16]",
    "regression": "sweep data=rows.csv data.target=price data.folds=2 model.hidden=[16]",
    "convnet": "sweep model=convnet model.channels=[4,6] model.hidden=[16]",
    "module": "sweep model=net.py:Net space.model.args.width=[16,32]",
    "lightning": "sweep model=lit.py:Classifier data=lit.py:Blobs",
    "comparison": "compare model.hidden=[16] search.trials=2 --config arms.yaml",
}
ARMS = """\
compare:
  arms:
    - {name: none}
    - {name: smoothed, uses: [reg.l2], set: {train.label_smoothing: 0.1}}
    - {name: dropout, uses: [reg.dropout, reg.max_norm], set: {train.bootstrap: true}}
    - {name: sampled, of: dropout, set: {reg.dropout.mc_samples: 3}}
"""


def run_regsweep(checkout, words, folder):
    return subprocess.run(
        [sys.executable, "-m", "regsweep", *words],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(checkout / "src")},
        capture_output=True,
        text=True,
    )


def unpack_commit(commit, folder):
    """Puts the commit's code in `folder`/code, and its examples' files in `folder`."""
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True)
    code = folder / "code"
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(code, filter="data")
    shutil.copy(code / "examples/own_module/net.py", folder)
    shutil.copy(code / "examples/own_lightning/lit.py", folder)
    shutil.copy(code / "tests/formats/rows.csv", folder)
    subprocess.run([sys.executable, code / "examples/table/make_data.py"], cwd=folder, check=True)
    (folder / "arms.yaml").write_text(ARMS)


def record(name, folder):
    command, *settings = STUDIES[name].split()
    words = [command, *SMALL.split(), *settings, "tracking.enabled=false", f"out={name}"]
    done = run_regsweep(folder / "code", words, folder)
    if done.returncode:
        raise SystemExit(done.stdout + done.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("names", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    parser.add_argument("--records", type=Path, default=ROOT / "runs/same-bits")
    arguments = parser.parse_args()
    commit = subprocess.check_output(["git", "rev-parse", arguments.commit], cwd=ROOT, text=True)
    folder = arguments.records.resolve() / commit.strip()
    if not (folder / "arms.yaml").exists():
        unpack_commit(commit.strip(), folder)

    n_failed = 0
    for name in arguments.names or STUDIES:
        if not (folder / name / "summary.json").exists():
            record(name, folder)
        done = run_regsweep(ROOT, ["replay", name, "--all", "workers=1"], folder)
        if done.returncode:
            n_failed += 1
            print(f"{name}: differs\n{done.stdout}{done.stderr}", flush=True)
        else:
            print(f"{name}: the same", flush=True)
    return n_failed


if __name__ == "__main__":
    sys.exit(main())
