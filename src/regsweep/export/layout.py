"""The names of an exported model's files and output columns."""

MLMODEL, CODE, DATA = "MLmodel", "code", "data"
# Within DATA.
RECORD, WEIGHTS, USER_CODE = "model.json", "weights", "own"
PREDICTION = "prediction"


def probability_column(label: object) -> str:
    return f"probability_{label}"
