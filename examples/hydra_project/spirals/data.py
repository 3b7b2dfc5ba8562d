import torch
from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader, TensorDataset, default_collate


def make_rows(n_rows, n_inputs, seed):
    """Two spirals in the first two inputs, and noise in the others."""
    generator = torch.Generator().manual_seed(seed)
    y = torch.randint(2, (n_rows,), generator=generator)
    radius = 0.5 + 2.5 * torch.rand(n_rows, generator=generator)
    angle = 1.5 * radius + torch.pi * y
    x = 0.5 * torch.randn(n_rows, n_inputs, generator=generator)
    x[:, 0] = 0.5 * x[:, 0] + radius * angle.cos()
    x[:, 1] = 0.5 * x[:, 1] + radius * angle.sin()
    return TensorDataset(x, y)


class Spirals(LightningDataModule):
    def __init__(self, n_train, n_inputs, jitter, batch_size):
        super().__init__()
        self.train_rows = make_rows(n_train, n_inputs, seed=0)
        self.val_rows = make_rows(256, n_inputs, seed=1)
        self.test_rows = make_rows(512, n_inputs, seed=2)
        self.jitter = jitter
        self.batch_size = batch_size

    def augment(self, rows):
        x, y = default_collate(rows)
        return x + self.jitter * torch.randn_like(x), y

    def train_dataloader(self):
        return DataLoader(self.train_rows, self.batch_size, shuffle=True, collate_fn=self.augment)

    def val_dataloader(self):
        return DataLoader(self.val_rows, 256)

    def test_dataloader(self):
        return DataLoader(self.test_rows, 256)
