"""Trains cohorts in the test's own process."""

import math

import safetensors.torch
import torch

from regsweep.config.member import Member
from regsweep.scoring.objective import Objective
from regsweep.trainers.jobs import Snapshot, TrainJob
from regsweep.trainers.progress import Progress
from regsweep.trainers.stacked.device_dataset import DeviceDataset
from regsweep.trainers.stacked.module import CohortModule
from regsweep.trainers.stacked.trainer import train_cohort
from support import setting_with

SMALL = {"model.hidden": [9, 5], "train.epochs": 3, "train.batch_size": 8}


def objective_for(dataset):
    return Objective(
        name="log_loss" if dataset.task == "classification" else "rmse", higher_is_better=False
    )


def fresh(values, seed=0, fold=0):
    return Snapshot(
        Member(run="test", setting=setting_with(SMALL | values), seed=seed, fold=fold),
        Progress(),
        None,
    )


def start_module(snapshots, dataset, dtype=torch.float32):
    return CohortModule(
        snapshots, DeviceDataset(dataset, "cpu", dtype), objective_for(dataset), math.inf
    )


def train(snapshots, dataset, until=None, device="cpu", **job):
    until = until or snapshots[0].member.setting.train.epochs
    return train_cohort(
        TrainJob(tuple(snapshots), until, objective_for(dataset), **job),
        DeviceDataset(dataset, device),
    )


def weights_of(snapshot):
    return safetensors.torch.load(snapshot.state)
