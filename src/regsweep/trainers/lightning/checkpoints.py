"""A LightningModule's state is its checkpoints. The driver reads them too, without PyTorch."""

import numpy as np
import safetensors.numpy


def pack_files(files: dict[str, bytes]) -> bytes:
    """Wraps a user's own checkpoints as a member's state."""
    return safetensors.numpy.save(
        {name: np.frombuffer(content, np.uint8) for name, content in files.items()}
    )


def unpack_files(state: bytes) -> dict[str, bytes]:
    return {name: array.tobytes() for name, array in safetensors.numpy.load(state).items()}
