"""Times each hand-written backward pass against autograd: `python -m benchmarks.layers`.

Figures are microseconds of one core for a forward and a backward pass of 8 members, each with 64
rows of 128 features.
"""

import time
import timeit
from functools import partial

import numpy as np
import torch

from regsweep.config.compose import load_config
from regsweep.nn.layers import Dense, Dropout, Layer, Maxout, Mode, Relu, Smooth
from regsweep.regularisers.dropout import Noise
from regsweep.trainers.runner import prepare_process

N_MEMBERS, N_ROWS, WIDTH = 8, 64, 128
N_PASSES = 200


def make_layers(x):
    dense = Dense("dense", (N_MEMBERS, WIDTH, WIDTH), x)
    for position in range(N_MEMBERS):
        dense.initialise_(position, np.random.default_rng(position))
    noise = Noise([0.5] * N_MEMBERS, [load_config().reg.dropout] * N_MEMBERS, x)
    return [dense, Relu(), Maxout(2), Smooth("sigmoid"), Dropout(noise)]


@torch.no_grad()
def take_pass(record, layer, x, mode):
    output, backward = record(layer, x, mode, needs_gradient=True)
    backward(output, lambda parameter, gradient: None)


def time_pass(record, layer, x):
    mode = Mode(is_training=True, keys={layer: torch.arange(N_MEMBERS)})
    work = partial(take_pass, record, layer, x, mode)
    return 1e6 * min(timeit.repeat(work, timer=time.process_time, number=N_PASSES)) / N_PASSES


def main():
    prepare_process()
    x = torch.randn(N_MEMBERS, N_ROWS, WIDTH)
    print("| layer | by hand | autograd |\n|---|---|---|")
    for layer in make_layers(x):
        by_hand = time_pass(type(layer).record, layer, x)
        by_autograd = time_pass(Layer.record, layer, x)
        print(f"| {type(layer).__name__} | {by_hand:.0f} | {by_autograd:.0f} |")


if __name__ == "__main__":
    main()
