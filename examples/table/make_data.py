"""Writes churn.csv here: a small table with an ID, a date, categories and blanks.

python make_data.py
regsweep sweep data=churn.csv data.target=Churn
"""

import numpy as np
import pandas as pd

N_ROWS = 600


def main() -> None:
    rng = np.random.default_rng(0)
    plan = rng.choice(["monthly", "yearly", "two years"], N_ROWS)
    fee = rng.lognormal(3.5, 0.5, N_ROWS).round(2)
    calls = rng.poisson(1.5, N_ROWS)
    risk = 2 * (plan == "monthly") + 2 * np.log(fee / 35) + calls - 3 + rng.logistic(size=N_ROWS)
    table = {
        "Customer": [f"C{row:04d}" for row in range(N_ROWS)],
        "Joined": np.datetime64("2022-01-01") + rng.integers(0, 900, N_ROWS),
        "Plan": plan,
        "Monthly fee": np.where(rng.random(N_ROWS) < 0.05, np.nan, fee),
        "Support calls": calls,
        "Paperless": rng.choice(["yes", "no"], N_ROWS),
        "Churn": np.where(risk > 0, "Yes", "No"),
    }
    pd.DataFrame(table).to_csv("churn.csv", index=False)


if __name__ == "__main__":
    main()
