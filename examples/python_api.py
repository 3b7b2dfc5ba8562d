"""A sweep of a DataFrame. It needs no `__main__` guard, and runs as it is in a notebook.

python python_api.py
"""

from sklearn.datasets import load_wine

import regsweep

wine = load_wine(as_frame=True)
table = wine.data.assign(cultivar=wine.target_names[wine.target])

# A small budget and no MLflow run, so that it ends in seconds.
# Leave `settings` out for a result to rely on.
settings = {
    "search.trials": 4,
    "train.epochs": 20,
    "model.hidden": [32],
    "confirm.seeds": 2,
    "confirm.finalists": 1,
    "tracking.enabled": False,
}
result = regsweep.sweep(table, "cultivar", settings=settings, out="runs/wine")

print(result.answer.headline)
print(result.settings)
print(result.trials[["trial", "arm", "state", "value"]])
print(result.summary.exported.test)
print(result.model.predict(table.sample(3, random_state=0)))
