"""Builds the network that a member's setting names, and runs a finished one."""

from collections.abc import Sequence

import numpy as np
import safetensors.torch
import torch

from ..config.member import Member
from .architectures.built_in import StackedNetwork
from .architectures.user_module import UserNetwork
from .network import Network, chunk_rows, predict, sample_thinned


def build_network(
    members: Sequence[Member], input_shape: Sequence[int], n_outputs: int, like: torch.Tensor
) -> Network:
    """Returns a network without weights yet, with the type and device of `like`."""
    if members[0].setting.model.name == "own":
        return UserNetwork(members[0], input_shape, n_outputs, like)
    return StackedNetwork(members, input_shape, n_outputs, like)


class TrainedNetwork:
    """One finished member. The sweep's test scores and the exported model both come from here."""

    def __init__(
        self,
        member: Member,
        weights: bytes,
        input_shape: Sequence[int],
        task: str,
        n_outputs: int,
        device: str = "cpu",
    ) -> None:
        self.task, self.device = task, device
        self.network = build_network(
            [member], input_shape, n_outputs, torch.empty(0, device=device)
        )
        self.network.load_(0, safetensors.torch.load(weights))
        self.thinned = sample_thinned(
            self.network, [member.seed], member.setting.reg.dropout.mc_samples
        )

    def predict(self, x: np.ndarray) -> np.ndarray:
        """Returns probabilities, (rows, classes), or standardised targets, (rows,), for encoded rows."""
        chunks = (
            torch.tensor(x[rows], device=self.device)[None]
            for rows in chunk_rows(len(x), x.shape[1:])
        )
        return np.concatenate(
            [predict(self.network, chunk, self.task, self.thinned)[0] for chunk in chunks]
        )
