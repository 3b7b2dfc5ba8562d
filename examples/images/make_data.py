"""Writes bars/ here: a folder of noisy 12x12 images for each of three classes.

python make_data.py
regsweep sweep data=bars/ model=convnet
"""

from pathlib import Path

import numpy as np
from PIL import Image

SIDE = 12


def main() -> None:
    rng = np.random.default_rng(0)
    rows, columns = np.indices((SIDE, SIDE))
    for name, position in {
        "horizontal": rows,
        "vertical": columns,
        "diagonal": (rows + columns) % SIDE,
    }.items():
        folder = Path("bars", name)
        folder.mkdir(parents=True, exist_ok=True)
        for number in range(80):
            pixels = rng.normal(80, 35, (SIDE, SIDE)) + 120 * (position == rng.integers(SIDE))
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / f"{number:03d}.png")


if __name__ == "__main__":
    main()
