"""Encodes images: one mean and one deviation per channel."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ...core.errors import InputError
from ...core.layout import InputLayout
from .base import RawRows

if TYPE_CHECKING:
    from PIL.Image import Image

_CHANNEL_COUNTS = (1, 3, 4)
_IMAGES_PER_PASS = 256


@dataclass(frozen=True)
class PixelEncoder:
    """Takes pixels on the training images' scale, or a frame whose `path` column names files."""

    input_shape: tuple[int, ...]
    mean: tuple[float, ...]
    deviation: tuple[float, ...]

    @classmethod
    def fit(cls, images: np.ndarray) -> Self:
        """Measures each channel of (rows, channels, height, width)."""
        mean = images.mean(axis=(0, 2, 3), dtype=np.float64)
        squares = np.zeros_like(mean)
        for start in range(0, len(images), _IMAGES_PER_PASS):
            squares += np.square(
                images[start : start + _IMAGES_PER_PASS] - mean[:, None, None]
            ).sum(axis=(0, 2, 3))
        deviation = np.sqrt(squares / images[:, 0].size)
        return cls(
            images.shape[1:],
            tuple(mean.tolist()),
            tuple(np.where(deviation > 0, deviation, 1.0).tolist()),
        )

    @property
    def input_columns(self) -> None:
        return None

    @property
    def layout(self) -> InputLayout:
        return InputLayout(self.input_shape)

    def transform(self, rows: RawRows) -> np.ndarray:
        if "path" in getattr(rows, "columns", ()):
            return self.encode(read_images(list(rows["path"]), self.input_shape))
        try:
            pixels = np.asarray(rows, dtype=np.float32)
        except (TypeError, ValueError):
            raise InputError(
                "images should be numbers, or a table with a column `path` that names files"
            ) from None
        is_flat = pixels.shape[1:] == (math.prod(self.input_shape),)
        images = pixels.reshape(-1, *self.input_shape) if is_flat else channels_first(pixels)
        if images.shape[1:] != self.input_shape:
            raise InputError(
                f"each row has shape {pixels.shape[1:]}, but the model takes {self.input_shape}"
            )
        self._refuse_other_scale(images)
        return self.encode(images)

    def _refuse_other_scale(self, images: np.ndarray) -> None:
        """Refuses pixels from 0 to 1 where training's ran to 255, and the reverse."""
        finite = images[np.isfinite(images)]
        if not finite.size:
            raise InputError("every pixel is blank; give images like those of training")
        reach = max(map(abs, self.mean)) + max(self.deviation)
        sizes = np.abs(finite)
        is_too_large = reach < 2 and sizes.mean() > 8 * reach and sizes.max() > 100 * reach
        is_too_small = reach > 20 and sizes.max() <= 1 and (finite != finite.round()).any()
        if is_too_large or is_too_small:
            raise InputError(
                f"the pixels run from {finite.min():.3g} to {finite.max():.3g}, but training's had "
                f"a mean of {np.mean(self.mean):.3g}; give them on the training images' scale"
            )

    def encode(self, rows: RawRows) -> np.ndarray:
        encoded = np.array(rows, dtype=np.float32, order="C")
        encoded -= np.array(self.mean, np.float32)[:, None, None]
        encoded /= np.array(self.deviation, np.float32)[:, None, None]
        if np.asarray(rows).dtype.kind == "f":
            encoded[~np.isfinite(encoded)] = 0
        return encoded

    def padded(self, input_shape: tuple[int, ...]) -> Self:
        return self

    def to_json(self) -> dict[str, Any]:
        return {"encoder": "pixels"} | {name: list(values) for name, values in asdict(self).items()}

    @classmethod
    def from_json(cls, state: dict[str, Any]) -> Self:
        return cls(tuple(state["input_shape"]), tuple(state["mean"]), tuple(state["deviation"]))


def channels_first(pixels: np.ndarray) -> np.ndarray:
    """Returns (rows, channels, height, width) for images with a channel axis anywhere, or none."""
    if pixels.ndim == 3:
        return pixels[:, None]
    if (
        pixels.ndim == 4
        and pixels.shape[3] in _CHANNEL_COUNTS
        and pixels.shape[1] not in _CHANNEL_COUNTS
    ):
        return pixels.transpose(0, 3, 1, 2)
    return pixels


def read_images(paths: Sequence[Any], shape: tuple[int, ...]) -> np.ndarray:
    """Returns uint8, (rows, *shape): each file upright, in grey or RGB, and stretched to fit."""
    from PIL import Image, ImageOps

    channels, height, width = shape
    images = np.empty((len(paths), *shape), np.uint8)
    for row, path in enumerate(paths):
        try:
            with Image.open(str(path)) as file:
                image = _as_eight_bits(ImageOps.exif_transpose(file), file.format)
            image = image.convert("L" if channels == 1 else "RGB").resize(
                (width, height), Image.Resampling.BILINEAR
            )
            images[row] = np.atleast_3d(np.asarray(image)).transpose(2, 0, 1)
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            raise InputError(
                f"{path} cannot be read as an image ({error}); mend or remove it"
            ) from None
    return images


def _as_eight_bits(image: "Image", file_format: str | None) -> "Image":
    """Keeps what Pillow's `convert` would lose: levels above 255, and shapes drawn in alpha."""
    from PIL import Image

    if image.mode.startswith("I;16") or (image.mode, file_format) == ("I", "PPM"):
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.mode in ("I", "F"):
        raise ValueError("its 32-bit pixels have no fixed range, so they need data=arrays")
    if image.has_transparency_data:  # on grey, since both black and white strokes show on it
        return Image.alpha_composite(Image.new("RGBA", image.size, "grey"), image.convert("RGBA"))
    return image
