"""The search benchmark's peer: the tuned loop under Optuna's TPE and Hyperband, on our space."""

import math

import optuna
import torch
from optuna.storages.journal import JournalFileBackend, JournalStorage
from torch import nn

from regsweep.config import OFF
from regsweep.config.space import Choices

from .peers import limit_norms_, loss_of, split_parameters


class OriginalDropout(nn.Dropout):
    def forward(self, x):
        return super().forward(x) * (1 - self.p)


def suggest(trial, space):
    values = {}
    for key, dimension in space.dimensions.items():
        if isinstance(dimension, Choices):
            values[key] = trial.suggest_categorical(key, dimension.choices)
        elif dimension.or_off and not trial.suggest_categorical(f"{key}.on", [True, False]):
            values[key] = OFF[key]
        else:
            values[key] = trial.suggest_float(key, dimension.low, dimension.high, log=dimension.log)
    return values


def build(config, n_inputs, n_outputs):
    rates = config.reg.dropout
    dropout = nn.Dropout if rates.scaling == "inverted" else OriginalDropout
    layers = [dropout(rates.input)] if rates.input else []
    width = n_inputs
    activations = {"relu": lambda: nn.ReLU(inplace=True), "silu": nn.SiLU, "gelu": nn.GELU}
    for count in config.model.hidden:
        layers += [nn.Linear(width, count), activations[config.model.activation]()]
        if rates.hidden:
            layers.append(dropout(rates.hidden))
        width = count
    return nn.Sequential(*layers, nn.Linear(width, n_outputs))


def train(trial, config, data, n_outputs, target_scale):
    """Returns the best validation log loss or RMSE of any epoch."""
    x, y, x_val, y_val = data
    settings = config.train
    reg = config.reg
    network = build(config, x.shape[1], n_outputs)
    weights, biases = split_parameters(list(network.named_parameters()))
    groups = [{"params": weights, "weight_decay": reg.l2}, {"params": biases, "weight_decay": 0}]
    if settings.optimizer == "sgd":
        optimiser = torch.optim.SGD(groups, settings.lr, settings.momentum, fused=True)
    else:
        optimiser = torch.optim.Adam(groups, settings.lr, (settings.momentum, 0.999), fused=True)
    n_steps = settings.epochs * math.ceil(len(x) / settings.batch_size)
    step = 0
    best = math.inf
    n_warmup = int(settings.warmup * n_steps)
    for epoch in range(1, settings.epochs + 1):
        network.train()
        for batch in torch.randperm(len(x)).split(settings.batch_size):
            if step < n_warmup:
                lr = settings.lr * ((step + 1) / n_warmup)
            else:
                lr = settings.lr * ((n_steps - step) / (n_steps - n_warmup))
            for group in optimiser.param_groups:
                group["lr"] = lr
            optimiser.zero_grad()
            loss_of(network(x.index_select(0, batch)), y[batch]).backward()
            if reg.l1:
                for w in weights:
                    w.grad.add_(w.detach().sign(), alpha=reg.l1)
            optimiser.step()
            if reg.weight_decay:
                for w in weights:
                    w.data.mul_(1 - lr * reg.weight_decay)
            if reg.max_norm:
                limit_norms_(weights, limit=reg.max_norm)
            step += 1
        with torch.no_grad():
            loss = loss_of(network.eval()(x_val), y_val).item()
        if not math.isfinite(loss):
            raise optuna.TrialPruned
        best = min(best, loss if n_outputs > 1 else math.sqrt(loss) * target_scale)
        trial.report(best, epoch)
        if trial.should_prune():
            raise optuna.TrialPruned
    return best


def search(journal, config, dataset, n_trials, seed):
    """One process's share of a study. Returns the best score of all processes so far."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    fold = dataset.folds[0]
    x = torch.tensor(dataset.x[0]).flatten(1)
    y = torch.tensor(dataset.y)
    if dataset.task == "regression":
        y = ((y - fold.target_mean) / fold.target_scale).float()
    data = x[fold.train], y[fold.train], x[fold.val], y[fold.val]
    study = optuna.create_study(
        storage=JournalStorage(JournalFileBackend(str(journal))),
        study_name="peer",
        sampler=optuna.samplers.TPESampler(seed=seed),
        pruner=optuna.pruners.HyperbandPruner(min_resource=1, max_resource=config.train.epochs),
        load_if_exists=True,
    )

    def objective(trial):
        return train(
            trial,
            config.with_values(suggest(trial, config.space)),
            data,
            dataset.n_outputs,
            fold.target_scale,
        )

    while len(study.get_trials(deepcopy=False)) < n_trials:
        study.optimize(objective, n_trials=1)
    return study.best_value
