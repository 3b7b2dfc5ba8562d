"""Two pretrained networks and their small datasets, written as a user would: the usual recipe."""

import csv
import gzip
from pathlib import Path

import numpy as np
import pytorch_lightning as pl
import torch
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader, TensorDataset

_N_TEST_ROWS = 1000
_N_INTENTS = 20
_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class _FineTuned(pl.LightningModule):
    """AdamW, with a linear warm-up over a tenth of the steps and then a linear decay."""

    def __init__(self, lr, weight_decay, head_lr_factor):
        super().__init__()
        self.lr = lr
        self.weight_decay = weight_decay
        self.head_lr_factor = head_lr_factor

    def training_step(self, batch):
        x, y = batch
        return functional.cross_entropy(self(x), y)

    def validation_step(self, batch):
        self._score("val", *batch)

    def test_step(self, batch):
        self._score("test", *batch)

    def _score(self, split, x, y):
        logits = self(x).float()
        self.log(f"{split}_loss", functional.cross_entropy(logits, y))
        self.log(f"{split}_accuracy", (logits.argmax(dim=1) == y).float().mean())

    def configure_optimizers(self):
        groups = [
            {"params": self.backbone.parameters()},
            {"params": self.head.parameters(), "lr": self.lr * self.head_lr_factor},
        ]
        optimiser = torch.optim.AdamW(groups, self.lr, weight_decay=self.weight_decay, fused=True)
        n_steps = self.trainer.estimated_stepping_batches

        def factor(step):
            return min((step + 1) / (0.1 * n_steps), (n_steps - step) / (0.9 * n_steps), 1)

        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, factor)
        return [optimiser], [{"scheduler": schedule, "interval": "step"}]


class TextClassifier(_FineTuned):
    """The first two layers of MiniLM, so that a CPU can run a search."""

    def __init__(self, lr=5e-5, weight_decay=0.01, dropout=0.1, head_lr_factor=1.0):
        super().__init__(lr, weight_decay, head_lr_factor)
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.backbone = transformers.AutoModel.from_pretrained(
            _ENCODER,
            num_hidden_layers=2,
            add_pooling_layer=False,
            hidden_dropout_prob=dropout,
            attention_probs_dropout_prob=dropout,
            use_kernels=False,
        ).train()
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(384, _N_INTENTS))

    def forward(self, tokens):
        tokens = tokens[:, : int((tokens != 0).sum(dim=1).max())]
        mask = (tokens != 0).unsqueeze(2)
        states = self.backbone(tokens, attention_mask=mask.squeeze(2)).last_hidden_state
        return self.head((states * mask).sum(dim=1) / mask.sum(dim=1))


class ImageClassifier(_FineTuned):
    def __init__(self, lr=3e-4, weight_decay=0.01, dropout=0.1, head_lr_factor=1.0):
        super().__init__(lr, weight_decay, head_lr_factor)
        import timm

        self.backbone = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0)
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(512, 10))

    def forward(self, images):
        enlarged = functional.interpolate(images, size=48, mode="bilinear")
        return self.head(self.backbone(enlarged.contiguous(memory_format=torch.channels_last)))


class _FewRows(pl.LightningDataModule):
    """Takes so many rows of each class to train and validate on, and up to 1,000 for the test."""

    def __init__(self, folder):
        super().__init__()
        self.folder = Path(folder)

    def setup(self, stage):
        stream = np.random.default_rng(0)
        x, y = self.read("train")
        by_class = [stream.permutation(np.flatnonzero(y == label)) for label in np.unique(y)]
        train = np.concatenate([rows[: self.n_train] for rows in by_class])
        val = np.concatenate([rows[self.n_train :][: self.n_val] for rows in by_class])
        self.train_rows = self.encode(x[train], y[train])
        self.val_rows = self.encode(x[val], y[val])
        x, y = self.read("test")
        test = stream.permutation(len(y))[:_N_TEST_ROWS]
        self.test_rows = self.encode(x[test], y[test])

    def train_dataloader(self):
        return DataLoader(self.train_rows, 32, shuffle=True)

    def val_dataloader(self):
        return DataLoader(self.val_rows, 100)

    def test_dataloader(self):
        return DataLoader(self.test_rows, 100)


class Banking77(_FewRows):
    """`folder` has banking77_train.csv.gz and banking77_test.csv.gz, with `text` and `category`."""

    n_train = 10
    n_val = 5

    def setup(self, stage):
        import transformers

        self.tokenizer = transformers.AutoTokenizer.from_pretrained(_ENCODER)
        super().setup(stage)

    def read(self, split):
        with gzip.open(self.folder / f"banking77_{split}.csv.gz", "rt", encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        _, labels = np.unique([row["category"] for row in rows], return_inverse=True)
        texts = np.array([row["text"] for row in rows], dtype=object)
        return texts[labels < _N_INTENTS], labels[labels < _N_INTENTS]

    def encode(self, texts, labels):
        tokens = self.tokenizer(list(texts), padding=True, truncation=True, max_length=16)
        return TensorDataset(torch.tensor(tokens["input_ids"]), torch.tensor(labels))


class Cifar10(_FewRows):
    """`folder` has train.npz and test.npz, with `x` (rows, 32, 32, 3) in bytes, and `y`."""

    n_train = 20
    n_val = 10

    def read(self, split):
        with np.load(self.folder / f"{split}.npz") as arrays:
            return arrays["x"], arrays["y"]

    def encode(self, images, labels):
        mean = torch.tensor([0.485, 0.456, 0.406])
        deviation = torch.tensor([0.229, 0.224, 0.225])
        x = (torch.tensor(images) / 255 - mean) / deviation
        return TensorDataset(x.permute(0, 3, 1, 2), torch.tensor(labels))
