"""Hashes whatever a batch or a state_dict may hold, by its values."""

import hashlib
import io
import pickle
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch


class Digest:
    """Hashes each field of the batches on its own, so that where a batch ends does not matter."""

    def __init__(self) -> None:
        self._fields: dict[str, Any] = defaultdict(hashlib.sha256)

    def add(self, value: Any, field: str = "") -> None:
        if isinstance(value, torch.Tensor | np.ndarray):
            self._add_array(value, field)
        elif isinstance(value, Mapping):
            for key, item in value.items():
                self.add(item, f"{field}.{key}")
        elif isinstance(value, list | tuple):
            for index, item in enumerate(value):
                self.add(item, field if _is_plain(item) else f"{field}.{index}")
        elif _is_plain(value):
            self._fields[field].update(f"{value!r},".encode())
        else:
            self._add_object(value, field)

    def hexdigest(self) -> str:
        fields = sorted((name, digest.hexdigest()) for name, digest in self._fields.items())
        return hashlib.sha256(repr(fields).encode()).hexdigest()

    def _add_array(self, array: Any, field: str) -> None:
        if isinstance(array, np.ndarray) and array.dtype.kind in "OUS":
            self.add(array.tolist(), field)
        elif isinstance(array, np.ndarray):
            self._fields[f"{field}:{array.dtype}{array.shape[1:]}"].update(array.tobytes())
        elif torch.nn.parameter.is_lazy(array):
            self.add("not yet made", field)
        elif array.is_nested:
            self.add(array.unbind(), field)
        else:
            flat = array.detach().to_dense().cpu().flatten().clone()
            name = f"{field}:{array.dtype}{tuple(array.shape[1:])}"
            self._fields[name].update(flat.view(torch.uint8).numpy())

    def _add_object(self, value: Any, field: str) -> None:
        """A pickled tensor holds its address in memory, so tensors are taken out first."""
        add_array = self._add_array

        class WithoutTensors(pickle.Pickler):
            def persistent_id(self, item: Any) -> str | None:
                if not isinstance(item, torch.Tensor):
                    return None
                add_array(item, field)
                return "tensor"

        file = io.BytesIO()
        try:
            WithoutTensors(file).dump(value)
        except (pickle.PicklingError, AttributeError, TypeError):
            self.add(vars(value), field)  # as for a class that is defined inside a function
        else:
            self._fields[field].update(file.getvalue())


def _is_plain(value: Any) -> bool:
    return isinstance(value, str | bytes | int | float | np.generic | None)


def digest_of(value: Any) -> str:
    digest = Digest()
    digest.add(value)
    return digest.hexdigest()
