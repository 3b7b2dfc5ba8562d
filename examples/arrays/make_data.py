"""Writes signal.npz, a regression in which 3 of 30 features matter, into the working directory.

python make_data.py
regsweep sweep data=signal.npz
"""

import numpy as np


def main() -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 30))
    y = 3 * x[:, 0] - 2 * np.abs(x[:, 1]) + x[:, 2] + rng.normal(size=len(x))
    np.savez("signal.npz", x=x, y=y)


if __name__ == "__main__":
    main()
