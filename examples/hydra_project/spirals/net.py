from torch import nn


class Net(nn.Sequential):
    def __init__(self, n_inputs, width, dropout):
        super().__init__(
            nn.Linear(n_inputs, width),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(width, 2),
        )
