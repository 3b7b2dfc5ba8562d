"""Each setting reaches a user's module, and their LightningModule, at exactly its strength."""

import io

import pytest
import torch
from torch import nn

import own_probes
from lightning_fits import TRAINER
from regsweep.config.cohort import Cohort
from regsweep.core.layout import InputLayout
from regsweep.data.loaders import UserLoaders
from regsweep.nn.architectures import UserNetwork
from regsweep.nn.network import Blueprint
from regsweep.nn.user.dropout import DrivenDropout
from regsweep.scoring.objective import Objective
from regsweep.trainers.jobs import HeldOutJob, TrainJob
from support import random_dataset
from training import fresh, train, weights_of

ONE_PLAIN_STEP = {
    "train.epochs": 1,
    "train.batch_size": 50,
    "train.base_lr": 0.1,
    "train.momentum": 0,
}
VAL_LOSS = Objective(name="val_loss", higher_is_better=False)
ONES, KEYS = torch.ones(1, 200, 200), torch.tensor([[1], [2]])


def probe(name, values):
    return fresh(
        {"model.name": "own", "model.source": f"{own_probes.__file__}:{name}"}
        | ONE_PLAIN_STEP
        | values
    )


def fit_witness(values):
    start = probe("Witness", values)
    job = TrainJob((start,), start.member.setting.train.epochs, VAL_LOSS)
    return TRAINER.run(job, UserLoaders())[0]


def state_of(snapshot):
    return torch.load(io.BytesIO(snapshot.state))["state_dict"]


def clear_network(dropout):
    values = {f"reg.dropout.{key}": value for key, value in dropout.items()}
    return UserNetwork(
        Blueprint(Cohort([probe("Clear", values).member]), [InputLayout((200,))], 200, ONES)
    )


def assert_noise(noise, p, kept):
    assert (noise == 0).float().mean() == pytest.approx(p, abs=0.01)
    assert noise[noise != 0].unique().tolist() == pytest.approx([kept])


@pytest.mark.parametrize("kind", ["module", "lightning"])
@pytest.mark.parametrize(
    ("values", "weights", "bias_factor"),
    [
        ({}, [3, 4, 0.01, -0.5], 1),
        ({"reg.l2": 2}, [2.4, 3.2, 0.008, -0.4], 1),
        ({"reg.weight_decay": 2}, [2.4, 3.2, 0.008, -0.4], 1),
        ({"reg.l1": 2}, [2.8, 3.8, 0, -0.3], 1),
        ({"reg.l1": 2, "reg.l1_form": "plain"}, [2.8, 3.8, -0.19, -0.3], 1),
        ({"reg.max_norm": 2}, [1.2, 1.6, 0.01, -0.5], 1),
        (
            {"reg.l2": 1, "train.lr_multiplier": 2, "reg.penalise_biases": True},
            [2.4, 3.2, 0.008, -0.4],
            0.8,
        ),
    ],
)
def test_one_step_matches_the_hand_worked_one(kind, values, weights, bias_factor):
    if kind == "module":
        state = weights_of(train([probe("Still", values)], random_dataset((2,), n_outputs=2))[0])
    else:
        state = state_of(fit_witness(values))
    assert state["layer.weight"].flatten().tolist() == pytest.approx(weights, abs=1e-6)
    assert [*state["layer.bias"], *state["norm.weight"]] == pytest.approx(
        [bias_factor * x for x in (5, 5, 1, 1)]
    )


@pytest.mark.parametrize(
    ("dropout", "p", "kept", "at_test"),
    [
        ({}, 0, 1, 1),
        ({"input": 0.2}, 0.2, 1.25, 1),
        ({"hidden": 0.5}, 0.75, 4, 1),
        ({"input": 0.2, "hidden": [0.5, 0.25], "scaling": "original"}, 0.7, 1, 0.3),
    ],
)
def test_a_modules_dropout_is_at_the_set_rates_forwards_and_backwards(dropout, p, kept, at_test):
    network, gradients = clear_network(dropout), []
    noise = network.forward(ONES, KEYS)
    assert_noise(noise, p, kept)
    network.backward(ONES, lambda parameter, gradient: gradients.append(gradient))
    torch.testing.assert_close(gradients, [noise.sum(dim=1, keepdim=True)])
    assert_noise(network.evaluate(ONES), 0, at_test)


def test_a_module_gets_gaussian_noise_batch_masks_and_thinned_networks():
    noise = clear_network({"hidden": [0.2, 0], "noise": "gaussian"}).forward(ONES, KEYS)
    assert [noise.mean(), noise.var(), (noise == 0).sum()] == pytest.approx([1, 0.25, 0], abs=0.01)
    by_example, by_batch = (
        clear_network({"hidden": 0.5}),
        clear_network({"hidden": 0.5, "mask": "batch"}),
    )
    passes = (
        by_example.forward(ONES, KEYS),
        by_batch.forward(ONES, KEYS),
        by_example.evaluate(ONES, KEYS),
    )
    assert [(len(noise[0].unique(dim=0)), noise.min()) for noise in passes] == [
        (200, 0),
        (1, 0),
        (1, 0),
    ]


def test_layers_that_keep_pytorchs_noise_take_the_set_rates():
    layers = nn.ModuleList(
        [nn.Dropout2d(0.9), nn.MultiheadAttention(4, 2, 0.9), nn.LSTM(2, 2, 2, dropout=0.9)]
    )
    config = probe("Clear", {"reg.dropout.hidden": [0.1, 0.2, 0.3]}).member.setting.reg.dropout
    DrivenDropout(layers, config, ONES, at_input=())
    assert (layers[0].p, layers[1].dropout, layers[2].dropout) == (0.1, 0.2, 0.3)


@pytest.mark.parametrize(
    ("scaling", "kept", "at_test"), [("inverted", 1.25, 1), ("original", 1, 0.8)]
)
def test_a_lightning_module_drops_units_in_training_only(scaling, kept, at_test):
    state = state_of(fit_witness({"reg.dropout.hidden": 0.2, "reg.dropout.scaling": scaling}))
    assert_noise(state["train_noise"], 0.2, kept)
    assert_noise(state["val_noise"], 0, at_test)


@pytest.mark.parametrize(
    ("values", "n_epochs", "kept_epoch"),
    [({}, 6, 5), ({"train.patience": 2}, 4, 2), ({"train.restore_best": False}, 6, 6)],
)
def test_a_lightning_module_stops_early_and_keeps_the_right_epoch(values, n_epochs, kept_epoch):
    trained = fit_witness(
        {"model.args": {"scores": [5, 2, 3, 4, 1, 6]}, "train.epochs": 6} | values
    )
    assert (trained.progress.epochs, state_of(trained)["train_visits"].max()) == (
        n_epochs,
        kept_epoch,
    )


def test_a_lightning_module_meets_none_of_its_randomly_split_test_rows_before_the_test():
    scores, _ = TRAINER.run(HeldOutJob(fit_witness({}), VAL_LOSS), UserLoaders())
    assert scores == {"val_loss": 0, "n_rows_met": 20}


@pytest.mark.parametrize("is_reentrant", [False, True])
def test_a_modules_gradient_checkpointing_draws_the_same_mask_again(is_reentrant):
    start = probe("Checkpointed", {"reg.dropout.hidden": 0.5, "model.args.reentrant": is_reentrant})
    network = UserNetwork(Blueprint(Cohort([start.member]), [InputLayout((200,))], 200, ONES))
    noise = network.forward(ONES, KEYS)
    gradients = []
    network.backward(ONES, lambda parameter, gradient: gradients.append(gradient))
    assert_noise(noise, 0.75, 4)
    torch.testing.assert_close(gradients, [noise.sum(dim=1, keepdim=True)])
