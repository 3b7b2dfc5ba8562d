"""`python -m src.sweep` is `regsweep sweep`, run from a checkout."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parent))
    from regsweep.cli import main

    sys.exit(main(["sweep", *sys.argv[1:]]))
