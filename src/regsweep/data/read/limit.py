"""The limits on size: all rows are held in memory."""

from ...config.data import DataConfig
from ...core.errors import InputError

# Three times the genes, coding or not, that a table of human expression has.
MAX_COLUMNS = 200_000
MAX_LINE_CHARACTERS = 16_000_000
# Real data packs to between a half and a twentieth.
_MAX_EXPANSION = 100


def check_size(n_bytes: int, what: str, config: DataConfig) -> None:
    """Refuses data beyond `data.max_gb`, before the memory is spent."""
    if n_bytes > config.max_gb * 1e9:
        raise InputError(
            f"{what} would take {n_bytes / 1e9:.3g} GB, over the limit "
            f"data.max_gb={config.max_gb:g}; raise it if you have five times that much memory, "
            "use less data, or bring a LightningDataModule"
        )


def check_expansion(n_packed: int, n_unpacked: int, what: str, config: DataConfig) -> None:
    """Refuses a small file that unpacks to a large one, long before all of it is unpacked."""
    if n_unpacked > max(_MAX_EXPANSION * n_packed, config.max_gb * 1e9 / 8):
        raise InputError(
            f"{what} unpacks to over {_MAX_EXPANSION} times its size, and to over an eighth of "
            f"the limit data.max_gb={config.max_gb:g}; raise that if the file is sound"
        )


def check_width(n_columns: int, what: str) -> None:
    if n_columns > MAX_COLUMNS:
        raise too_wide(f"{what} has {n_columns:,} columns")


def too_wide(finding: str) -> InputError:
    return InputError(
        f"{finding}, over the limit of {MAX_COLUMNS:,}; choose fewer, "
        "or transpose it if its rows are the variables"
    )
