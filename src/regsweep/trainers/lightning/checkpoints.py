"""The checkpoint of a kept epoch: what Lightning would save, less what only resuming needs."""

import io
from typing import Any

import torch

from ...config.targets import needs_hydra
from ...core.environment import conceal
from .digests import digest_of

# The last two are `WeightAveraging`'s, which has put its average in `state_dict`.
_FOR_RESUMING = (
    "optimizer_states",
    "lr_schedulers",
    "callbacks",
    "current_model_state",
    "averaging_state",
)


def dump_checkpoint(trainer: Any) -> dict[str, Any]:
    """Its tensors are the live ones.

    `Trainer.save_checkpoint` would write the optimiser's state too or, with `weights_only`, skip
    the callbacks, of which some replace the weights.
    """
    checkpoint = trainer._checkpoint_connector.dump_checkpoint(weights_only=False)
    return {key: value for key, value in checkpoint.items() if key not in _FOR_RESUMING}


def serialise_checkpoint(
    checkpoint: dict[str, Any], arguments: dict[str, Any], settings: dict[str, Any]
) -> tuple[bytes, str]:
    """Returns the file's content, and the SHA-256 of its weights.

    Args:
        arguments: The constructor's, for a module that saves no hyperparameters itself.
    """
    checkpoint = checkpoint | {"regsweep": conceal(settings)}
    if arguments and not needs_hydra(arguments):
        checkpoint.setdefault("hyper_parameters", arguments)
    for key in checkpoint.keys() & {"hyper_parameters", "datamodule_hyper_parameters"}:
        checkpoint[key] = conceal(checkpoint[key])
    file = io.BytesIO()
    torch.save(checkpoint, file)
    return file.getvalue(), digest_of(checkpoint["state_dict"])
