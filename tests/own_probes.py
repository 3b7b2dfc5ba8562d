"""Users' modules so simple that what a regulariser does to them can be worked out by hand."""

import pytorch_lightning as pl
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader, random_split

N_ROWS = 30


class Clear(nn.Module):
    """Passes its input through two dropout layers, so that its output shows their noise."""

    def __init__(self, n_inputs):
        super().__init__()
        self.gain, self.first, self.second = (
            nn.Parameter(torch.ones(1, n_inputs)),
            nn.Dropout(0.9),
            nn.Dropout(0.9),
        )

    def forward(self, x):
        return self.second(self.first(x * self.gain))


class Checkpointed(Clear):
    def __init__(self, n_inputs, reentrant):
        super().__init__(n_inputs)
        self.reentrant = reentrant

    def forward(self, x):
        first = checkpoint(self.first, x * self.gain, use_reentrant=self.reentrant)
        return self.second(first)


class Still(nn.Module):
    """Its loss has no gradient, so only a regulariser moves its parameters."""

    def __init__(self):
        super().__init__()
        self.layer, self.norm = nn.Linear(2, 2), nn.LayerNorm(2)
        self.layer.load_state_dict(
            {"weight": torch.tensor([[3, 4], [0.01, -0.5]]), "bias": torch.full((2,), 5.0)}
        )

    def forward(self, x):
        return 0 * self.norm(self.layer(x))


class Witness(Still, pl.LightningModule):
    """Takes one step in an epoch, logs the given scores, and keeps in its state what it has met."""

    def __init__(self, scores=(0,)):
        super().__init__()
        self.scores, self.drop = scores, nn.Dropout(0.9)
        for stage in ("train", "val"):
            self.register_buffer(f"{stage}_noise", torch.zeros(200, 200))
            self.register_buffer(f"{stage}_visits", torch.zeros(N_ROWS))

    def setup(self, stage):
        self.splits = random_split(range(N_ROWS), [10, 10, 10])

    def training_step(self, rows):
        self.train_noise.copy_(self.drop(torch.ones(200, 200)))
        self.train_visits[rows] += 1
        return self(torch.ones(1, 2)).sum()

    def validation_step(self, rows):
        self.val_noise.copy_(self.drop(torch.ones(200, 200)))
        self.val_visits[rows] += 1
        self.log("val_loss", float(self.scores[self.current_epoch]))

    def test_step(self, rows):
        visits = self.train_visits + self.val_visits
        self.log_dict(
            {"test_loss": visits[rows].sum(), "n_rows_met": visits.count_nonzero().float()}
        )

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

    def train_dataloader(self):
        return DataLoader(self.splits[0], N_ROWS)

    def val_dataloader(self):
        return DataLoader(self.splits[1], N_ROWS)

    def test_dataloader(self):
        return DataLoader(self.splits[2], N_ROWS)
