"""LightningModules and data modules as people write them."""

import random
from itertools import count

import numpy as np
import pytorch_lightning as pl
import torch
import torchmetrics
from pytorch_lightning import callbacks
from torch import nn
from torch.nn import functional
from torch.optim import lr_scheduler
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader, Dataset, IterableDataset, TensorDataset, random_split


def rows(n_rows, seed):
    x = torch.randn(n_rows, 8, generator=torch.Generator().manual_seed(seed))
    return TensorDataset(x, (x[:, 0] * x[:, 1] + x[:, 2] > 0).long())


class Data(pl.LightningDataModule):
    def __init__(self, batch_size=16):
        super().__init__()
        self.batch_size = batch_size

    def setup(self, stage):
        self.train_rows, self.val_rows, self.test_rows = rows(48, 0), rows(32, 1), rows(32, 2)

    def train_dataloader(self):
        return DataLoader(self.train_rows, self.batch_size, shuffle=True)

    def val_dataloader(self):
        return DataLoader(self.val_rows, self.batch_size)

    def test_dataloader(self):
        return DataLoader(self.test_rows, self.batch_size)


class RandomSplit(Data):
    def setup(self, stage):
        self.train_rows, self.val_rows, self.test_rows = random_split(rows(96, 0), [48, 24, 24])


class SplitsOnlyForFit(RandomSplit):
    def setup(self, stage):
        if stage == "fit":
            super().setup(stage)


class SeedsItself(RandomSplit):
    def setup(self, stage):
        torch.manual_seed(7)
        super().setup(stage)


class ReadsTrainer(Data):
    def train_dataloader(self):
        batch_size = self.batch_size // self.trainer.world_size + self.trainer.current_epoch
        return DataLoader(self.train_rows, batch_size, shuffle=True)


def from_datasets():
    splits = random_split(rows(96, 0), [48, 24, 24])
    return pl.LightningDataModule.from_datasets(*splits, batch_size=16)


class _Shuffling(IterableDataset):
    def __init__(self, is_endless):
        self.passes = count() if is_endless else [0]

    def __iter__(self):
        for _ in self.passes:
            yield from random.sample(list(rows(48, 0)), 48)


class Stream(Data):
    def train_dataloader(self):
        return DataLoader(_Shuffling(is_endless=False), self.batch_size)


class EndlessStream(Data):
    def train_dataloader(self):
        return DataLoader(_Shuffling(is_endless=True), self.batch_size)


class LoadersInDict(Data):
    def __init__(self, seed=3):
        super().__init__()
        self.seed = seed

    def train_dataloader(self):
        other = DataLoader(rows(32, self.seed), 16, shuffle=True)
        return {"first": super().train_dataloader(), "second": [other]}


class TwoValidations(Data):
    def val_dataloader(self):
        return [super().val_dataloader(), DataLoader(rows(32, 3), 16)]


class _Noisy(Dataset):
    def __init__(self, clean, noise):
        self.clean = clean
        self.noise = noise

    def __len__(self):
        return len(self.clean)

    def __getitem__(self, index):
        x, y = self.clean[index]
        return x + self.noise * np.random.randn(), y


class Augmented(Data):
    def __init__(self, noise=0.1, val_noise=0.0, test_seed=2, batch_size=16):
        super().__init__(batch_size)
        self.noise, self.val_noise, self.test_seed = noise, val_noise, test_seed

    def setup(self, stage):
        self.train_rows = _Noisy(rows(48, 0), self.noise)
        self.val_rows = _Noisy(rows(32, 1), self.val_noise)
        self.test_rows = rows(32, self.test_seed)


class Spawned(Augmented):
    """Its bound method sends the data module, and with that the Trainer, to the loader's worker."""

    def collate(self, batch):
        return torch.utils.data.default_collate(batch)

    def train_dataloader(self):
        return DataLoader(
            self.train_rows,
            self.batch_size,
            shuffle=True,
            collate_fn=self.collate,
            num_workers=1,
            multiprocessing_context="spawn",
            persistent_workers=True,
        )


class Short(Data):
    def train_dataloader(self):
        return DataLoader(rows(20, 0), 32, drop_last=True)


class Plain(pl.LightningModule):
    def __init__(self, width=16):
        super().__init__()
        self.backbone = nn.Sequential(nn.Linear(8, width), nn.ReLU(), nn.Dropout(0.2))
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Linear(width, 2))

    def forward(self, x):
        return self.head(self.backbone(x))

    def loss(self, batch):
        x, y = batch
        return functional.cross_entropy(self(x), y)

    def training_step(self, batch):
        return self.loss(batch)

    def validation_step(self, batch, batch_idx, dataloader_idx=0):
        self.log("val_loss", self.loss(batch))

    def test_step(self, batch):
        self.log("test_loss", self.loss(batch))

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), 0.01)


class WithArguments(Plain):
    def __init__(self, width=16, lr=0.01, dropout=0.1):
        super().__init__(width)
        self.save_hyperparameters()
        self.backbone[2].p = self.head[0].p = dropout

    def configure_optimizers(self):
        optimiser = torch.optim.Adam(self.parameters(), self.hparams.lr)
        return [optimiser], [lr_scheduler.CosineAnnealingLR(optimiser, self.trainer.max_epochs)]


class Injected(Plain):
    def __init__(self, optimizer, layers):
        super().__init__()
        self.make_optimiser = optimizer
        self.backbone = nn.Sequential(*layers)

    def configure_optimizers(self):
        return self.make_optimiser(self.parameters())


class NoDropout(Plain):
    def __init__(self):
        super().__init__()
        del self.backbone[2], self.head[0]


class FunctionalDropout(Plain):
    def forward(self, x):
        return super().forward(functional.dropout(x, 0.2, self.training))


class Lazy(Plain):
    def __init__(self):
        super().__init__()
        self.backbone[0] = nn.LazyLinear(16)


class BuiltInSetup(Plain):
    def setup(self, stage):
        self.head = nn.Sequential(nn.Dropout(0.3), nn.Linear(16, 2))


class OwnLoaders(Plain):
    setup = RandomSplit.setup
    train_dataloader = Data.train_dataloader
    val_dataloader = Data.val_dataloader
    test_dataloader = Data.test_dataloader
    batch_size = 16


class Frozen(Plain):
    def __init__(self):
        super().__init__()
        self.backbone.requires_grad_(False).eval()


class UnfrozenByCallback(Plain):
    def configure_callbacks(self):
        return callbacks.BackboneFinetuning(unfreeze_backbone_at_epoch=1)

    def configure_optimizers(self):
        return torch.optim.Adam(self.head.parameters(), 0.01)


class UnfrozenByHand(Plain):
    def on_train_epoch_start(self):
        self.backbone.requires_grad_(self.current_epoch >= 1)


class Checkpointed(Plain):
    def forward(self, x):
        return self.head(checkpoint(self.backbone, x, use_reentrant=False))


class Averaged(Plain):
    def configure_callbacks(self):
        return callbacks.StochasticWeightAveraging(0.01, swa_epoch_start=2, annealing_epochs=1)


class AveragedWithBatchNorm(Averaged):
    def __init__(self):
        super().__init__()
        self.backbone.insert(1, nn.BatchNorm1d(16))


class MovingAverage(Plain):
    def configure_callbacks(self):
        return callbacks.EMAWeightAveraging(decay=0.8)


class StopsEarly(Plain):
    def configure_callbacks(self):
        return callbacks.EarlyStopping("val_loss", min_delta=9.0, patience=2)


class OneCycle(Plain):
    def configure_optimizers(self):
        optimiser = torch.optim.SGD(self.parameters(), 0.1, momentum=0.9)
        schedule = lr_scheduler.OneCycleLR(optimiser, 0.1, self.trainer.estimated_stepping_batches)
        return [optimiser], [{"scheduler": schedule, "interval": "step"}]


class OnPlateau(Plain):
    def configure_optimizers(self):
        optimiser = super().configure_optimizers()
        schedule = lr_scheduler.ReduceLROnPlateau(optimiser, patience=0, threshold=0.5)
        return {"optimizer": optimiser, "lr_scheduler": schedule, "monitor": "val_loss"}


class WarmsUpByHand(Plain):
    def __init__(self, peak=0.01):
        super().__init__()
        self.peak = peak

    def set_rate(self, optimiser):
        optimiser.param_groups[0]["lr"] = self.peak * min(1, (self.global_step + 1) / 4)

    def optimizer_step(self, epoch, index, optimiser, closure):
        self.set_rate(optimiser)
        optimiser.step(closure=closure)


class WarmsUpInItsStep(WarmsUpByHand):
    def optimizer_step(self, epoch, index, optimiser, closure):
        optimiser.step(closure=closure)

    def on_before_optimizer_step(self, optimiser):
        self.set_rate(optimiser)


class TwoOptimisers(Plain):
    def __init__(self):
        super().__init__()
        self.automatic_optimization = False

    def training_step(self, batch):
        for optimiser in self.optimizers():
            optimiser.zero_grad()
            self.manual_backward(self.loss(batch))
            optimiser.step()

    def configure_optimizers(self):
        return [torch.optim.SGD(part.parameters(), 0.1) for part in (self.backbone, self.head)]


class WithStateOfItsOwn(Plain):
    """Its counter and its generator are in no checkpoint."""

    def __init__(self):
        super().__init__()
        self.n_calls = 0
        self.generator = np.random.default_rng(0)

    def training_step(self, batch):
        self.n_calls += 1
        return self.loss(batch) * (self.generator.random() + random.random() + 1 / self.n_calls)


class TakesDict(Plain):
    def training_step(self, batch):
        return self.loss(batch["first"]) + self.loss(batch["second"][0])


class Fused(Plain):
    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1, fused=True)


class Pretrained(Plain):
    """Loads its backbone, whose units are far longer than fresh ones."""

    def __init__(self, path):
        super().__init__()
        self.backbone.load_state_dict(torch.load(path))

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), 2e-5)


class Scored(Plain):
    def __init__(self):
        super().__init__()
        self.matches = torchmetrics.classification.MulticlassHammingDistance(2)

    def validation_step(self, batch, batch_idx):
        x, y = batch
        self.matches(self(x), y)
        self.log("val_mismatch", self.matches)
        self.log("val_answer_match", 0.5)


class Relabelled(Data):
    """Has more rows than anyone would look at, of which `drop_last` leaves out the last."""

    def __init__(self, last_label=0):
        super().__init__(batch_size=2)
        self.last_label = last_label

    def train_dataloader(self):
        many = rows(1101, 0)
        many.tensors[1][-1] = self.last_label
        return DataLoader(many, self.batch_size, drop_last=True)


class SplitsAsItIsBuilt(OwnLoaders):
    def __init__(self):
        super().__init__()
        RandomSplit.setup(self, "fit")

    def setup(self, stage):
        pass
