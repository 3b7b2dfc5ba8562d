"""Trains cohorts in the test's own process."""

import safetensors.torch
import torch

from regsweep.config.member import Member
from regsweep.nn.layers import Dropout
from regsweep.nn.trained import TrainedNetwork
from regsweep.scoring.objective import Objective
from regsweep.trainers.jobs import Snapshot, TrainJob
from regsweep.trainers.progress import Progress
from regsweep.trainers.stacked.device_dataset import DeviceDataset
from regsweep.trainers.stacked.fitting import train_cohort
from regsweep.trainers.stacked.training import CohortTraining
from support import setting_with

SMALL = {"model.hidden": [9, 5], "train.epochs": 3, "train.batch_size": 8}


def objective_for(dataset):
    name = "log_loss" if dataset.task == "classification" else "rmse"
    return Objective(name=name, higher_is_better=False)


def fresh(values, seed=0, fold=0):
    member = Member(run="test", setting=setting_with(SMALL | values), seed=seed, fold=fold)
    return Snapshot(member, Progress(), None)


def start_cohort(snapshots, dataset, dtype=torch.float32, device="cpu"):
    return CohortTraining(snapshots, DeviceDataset(dataset, device, dtype), objective_for(dataset))


def train(snapshots, dataset, until=None, device="cpu", **options):
    until = until or snapshots[0].member.setting.train.epochs
    job = TrainJob(tuple(snapshots), until, objective_for(dataset), **options)
    return train_cohort(job, DeviceDataset(dataset, device))


def weights_of(snapshot):
    return safetensors.torch.load(snapshot.state)


def predict_validation_rows(snapshot, dataset):
    layout = dataset.layout(0)
    network = TrainedNetwork(
        snapshot.member, snapshot.state, layout, dataset.task, dataset.n_outputs
    )
    return network.predict(dataset.x[0, dataset.folds[0].val])


def noises_of(network):
    return [layer.noise for layer in network.root.walk() if isinstance(layer, Dropout)]
