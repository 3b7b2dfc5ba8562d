"""The exported model's test error beside strong defaults: `python -m benchmarks.quality FOLDER`.

RealMLP needs `pip install pytabkit`. Results are kept in the file given as --record, so a run
can be continued.
"""

import argparse
import itertools
import json
import tempfile
import time
from pathlib import Path
from statistics import fmean, geometric_mean

from .command import time_regsweep
from .tables import TABLES


def features(table, train, test, fill_blanks):
    x_train, x_test = train.drop(columns=table.target), test.drop(columns=table.target)
    for name in x_train.select_dtypes(exclude="number"):
        x_train[name] = x_train[name].astype("category")
        known = x_test[name].where(x_test[name].isin(x_train[name].cat.categories))
        x_test[name] = known.astype(x_train[name].dtype)
    medians = x_train.median(numeric_only=True) if fill_blanks else {}
    return x_train.fillna(medians), x_test.fillna(medians)


def score_peer(model, table, folder, seed, fill_blanks):
    train, test = table.split(folder, seed)
    x_train, x_test = features(table, train, test, fill_blanks)
    model.fit(x_train, train[table.target].to_numpy())
    return table.error(test[table.target], model.predict(x_test))


def boosting(table, folder, seed):
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    kind = HistGradientBoostingRegressor if table.is_regression else HistGradientBoostingClassifier
    return score_peer(kind(random_state=seed), table, folder, seed, fill_blanks=False)


def realmlp(table, folder, seed):
    from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor

    kind = RealMLP_TD_Regressor if table.is_regression else RealMLP_TD_Classifier
    model = kind(random_state=seed, n_threads=1)
    return score_peer(model, table, folder, seed, fill_blanks=True)  # it takes no blanks


def regsweep(table, folder, seed):
    with tempfile.TemporaryDirectory() as scratch:
        words = [*table.write_split(folder, seed, Path(scratch)), f"metric={table.metric}"]
        score = time_regsweep(words, Path(scratch)).summary["exported"]["test"][table.metric]
    return score if table.is_regression else 1 - score


CONTESTANTS = {"regsweep": regsweep, "boosting": boosting, "RealMLP": realmlp}


def read_record(path):
    lines = map(json.loads, path.read_text().splitlines()) if path.exists() else []
    return {(line["who"], line["table"], line["split"]): line for line in lines}


def print_table(record, names, splits, contestants):
    means = {
        (who, name): fmean(record[who, name, s]["error"] for s in splits)
        for who in contestants
        for name in names
    }
    first, *peers = contestants
    print(f"| table | {' | '.join(contestants)} | seconds, {first} |")
    print("|---" * (len(contestants) + 2) + "|")
    for name in names:
        seconds = max(record[first, name, split]["seconds"] for split in splits)
        errors = " | ".join(f"{means[who, name]:.5g}" for who in contestants)
        print(f"| {name} | {errors} | {seconds:.0f} |")
    for peer in peers:
        ratio = geometric_mean(means[first, name] / means[peer, name] for name in names)
        print(f"Geometric mean of the error ratio, {first} / {peer}: {ratio:.3f} (goal: 0.98)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the files that tables.py names")
    parser.add_argument(
        "--splits", type=int, nargs="+", default=[1, 2], help="the defaults were chosen on split 0"
    )
    parser.add_argument("--tables", nargs="+", default=list(TABLES), choices=list(TABLES))
    parser.add_argument("--who", nargs="+", default=list(CONTESTANTS), choices=list(CONTESTANTS))
    parser.add_argument("--record", type=Path, default=Path("runs/quality.jsonl"))
    arguments = parser.parse_args()
    arguments.record.parent.mkdir(parents=True, exist_ok=True)
    for split, name, who in itertools.product(arguments.splits, arguments.tables, arguments.who):
        if (who, name, split) not in read_record(arguments.record):
            start = time.perf_counter()
            error = CONTESTANTS[who](TABLES[name], arguments.folder, split)
            line = {
                "who": who,
                "table": name,
                "split": split,
                "error": error,
                "seconds": time.perf_counter() - start,
            }
            with arguments.record.open("a") as file:
                print(json.dumps(line), file=file)
    print_table(read_record(arguments.record), arguments.tables, arguments.splits, arguments.who)


if __name__ == "__main__":
    main()
