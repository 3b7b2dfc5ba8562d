"""The size limit: all rows are held in memory."""

from ...config.data import DataConfig
from ...core.errors import InputError


def check_size(n_bytes: int, what: str, config: DataConfig) -> None:
    """Refuses data beyond `data.max_gb`, before the memory is spent."""
    if n_bytes > config.max_gb * 1e9:
        raise InputError(
            f"{what} would take {n_bytes / 1e9:.3g} GB, over the limit "
            f"data.max_gb={config.max_gb:g}; raise it if you have five times that much memory, "
            "use less data, or bring a LightningDataModule"
        )
