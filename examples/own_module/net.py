"""Your own `torch.nn.Module`. From this folder:

regsweep sweep model=net.py:Net space.model.args.width=[32,128] search.trials=16
"""

from torch import nn


class Net(nn.Module):
    def __init__(self, n_inputs, n_outputs, width=64):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Flatten(),
            nn.Linear(n_inputs, width),
            nn.BatchNorm1d(width),
            nn.ReLU(),
            nn.Dropout(),
            nn.Linear(width, n_outputs),
        )

    def forward(self, x):
        return self.layers(x)
