"""The typed config. Importing it is quick, and needs neither Hydra nor PyTorch."""

from .catalogue import OFF
from .data import DataConfig
from .schema import Config
from .training import Setting

__all__ = ["OFF", "Config", "DataConfig", "Setting"]
