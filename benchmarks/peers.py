"""What an expert would write without regsweep. Each peer returns how many networks it trained."""

import copy
import logging
import tempfile
import time
import warnings
from functools import cache

import pytorch_lightning as pl
import torch
from pytorch_lightning.loggers import MLFlowLogger
from torch.func import functional_call, stack_module_state, vmap
from torch.nn import functional
from torch.utils.data import DataLoader, TensorDataset

from regsweep.tracking.environment import import_mlflow

from .networks import make_network
from .workloads import L2, MAX_NORM, MOMENTUM, P_HIDDEN, P_INPUT


def build(workload):
    return make_network(
        workload.input_shape,
        workload.n_outputs,
        workload.hidden,
        workload.channels,
        workload.activation,
        workload.noise,
        p=(P_INPUT, P_HIDDEN),
    )


def make_optimiser(workload, weights, biases):
    groups = [{"params": weights, "weight_decay": L2}, {"params": biases, "weight_decay": 0}]
    if workload.optimizer == "sgd":
        return torch.optim.SGD(groups, workload.lr, MOMENTUM, fused=True)
    return torch.optim.AdamW(groups, workload.lr, fused=True)


def split_parameters(named):
    weights = [parameter for name, parameter in named if name.endswith("weight")]
    biases = [parameter for name, parameter in named if name.endswith("bias")]
    return weights, biases


def loss_of(output, y):
    if y.is_floating_point():
        return functional.mse_loss(output[:, 0], y)
    return functional.cross_entropy(output, y)


@torch.no_grad()
def limit_norms_(weights, n_leading=1, limit=MAX_NORM):
    for w in weights:
        norms = torch.linalg.vector_norm(w, dim=tuple(range(n_leading, w.ndim)), keepdim=True)
        w.mul_((limit / norms).clamp_(max=1))


def run_epochs(workload, data, step, validate, optimiser):
    x, y = data
    n_train = workload.n_train
    n_steps = workload.n_steps * workload.n_epochs
    for epoch in range(workload.n_epochs):
        batches = torch.randperm(n_train, device=x.device).split(workload.batch_size)
        for index, batch in enumerate(batches):
            for group in optimiser.param_groups:
                group["lr"] = workload.lr * (1 - (epoch * workload.n_steps + index) / n_steps)
            optimiser.zero_grad()
            step(x.index_select(0, batch), y.index_select(0, batch))
        with torch.no_grad():
            chunks = zip(x[n_train:].split(512), y[n_train:].split(512), strict=True)
            sum(validate(*chunk) for chunk in chunks).tolist()


def loop(workload, data, _):
    network = build(workload).to(data[0].device)
    weights, biases = split_parameters(list(network.named_parameters()))
    optimiser = make_optimiser(workload, weights, biases)

    def step(x, y):
        if not network.training:
            network.train()
        loss_of(network(x), y).backward()
        if workload.l1:
            for w in weights:
                w.grad.add_(w.detach().sign(), alpha=workload.l1)
        optimiser.step()
        limit_norms_(weights)

    run_epochs(workload, data, step, lambda x, y: loss_of(network.eval()(x), y), optimiser)
    return 1


def vmapped(workload, data, n_stacked):
    """All members share their minibatch and, so that the optimiser can be fused, their settings."""
    networks = [build(workload).to(data[0].device) for _ in range(n_stacked)]
    parameters, _ = stack_module_state(networks)
    shell = copy.deepcopy(networks[0]).to("meta")
    weights, biases = split_parameters(list(parameters.items()))
    optimiser = make_optimiser(workload, weights, biases)
    losses = vmap(
        lambda member, x, y: loss_of(functional_call(shell, member, x), y),
        (0, None, None),
        randomness="different",
    )

    def step(x, y):
        shell.train()
        losses(parameters, x, y).sum().backward()
        optimiser.step()
        limit_norms_(weights, n_leading=2)

    def validate(x, y):
        shell.eval()
        return losses(parameters, x, y)

    run_epochs(workload, data, step, validate, optimiser)
    return n_stacked


class StockModule(pl.LightningModule):
    def __init__(self, workload):
        super().__init__()
        self.workload = workload
        self.network = build(workload)
        self.weights, self.biases = split_parameters(list(self.network.named_parameters()))

    def training_step(self, batch):
        return loss_of(self.network(batch[0]), batch[1])

    def on_train_batch_end(self, *_):
        limit_norms_(self.weights)

    def validation_step(self, batch):
        self.log("val_loss", loss_of(self.network(batch[0]), batch[1]))

    def configure_optimizers(self):
        optimiser = make_optimiser(self.workload, self.weights, self.biases)
        decay = torch.optim.lr_scheduler.LinearLR(
            optimiser, 1, 0, self.workload.n_steps * self.workload.n_epochs
        )
        return [optimiser], [{"scheduler": decay, "interval": "step"}]


@cache
def tracking_folder():
    folder = tempfile.TemporaryDirectory()
    import_mlflow().MlflowClient(f"sqlite:///{folder.name}/mlflow.db").create_experiment(
        "stock", folder.name
    )
    return folder


def stock(workload, data, _):
    n_train = workload.n_train
    train = DataLoader(
        TensorDataset(*(tensor[:n_train] for tensor in data)), workload.batch_size, shuffle=True
    )
    val = DataLoader(TensorDataset(*(tensor[n_train:] for tensor in data)), 512)
    trainer = pl.Trainer(
        accelerator=data[0].device.type,
        devices=1,
        max_epochs=workload.n_epochs,
        logger=MLFlowLogger("stock", tracking_uri=f"sqlite:///{tracking_folder().name}/mlflow.db"),
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        num_sanity_val_steps=0,
    )
    trainer.fit(StockModule(workload), train, val)
    return 1


PEERS = {"stock": stock, "loop": loop, "vmap": vmapped}


def prepare_peer():
    logging.getLogger("pytorch_lightning").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    torch.set_flush_denormal(True)
    tracking_folder()


def time_peer(name, workload, n_stacked, n_threads, device):
    """Returns the steps that one process takes per second, counted per network."""
    torch.set_num_threads(n_threads)
    data = [torch.from_numpy(array).to(device) for array in workload.make_data()]
    start = time.perf_counter()
    n_networks = PEERS[name](workload, data, n_stacked)
    return n_networks * workload.n_steps * workload.n_epochs / (time.perf_counter() - start)
