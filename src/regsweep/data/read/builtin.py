"""The built-in image sets: digits, MNIST and Fashion-MNIST."""

import importlib.util
from pathlib import Path

import numpy as np

from ...config.data import DataConfig
from ...core.errors import InputError
from ..description import Label, Reading
from ..encode.pixels import PixelEncoder
from ..source import MAIN, TEST, Source, origins
from .download import download, read_checked

NAMES = ("digits", "mnist", "fashion_mnist")
URLS = {
    "mnist": "https://ossci-datasets.s3.amazonaws.com/mnist/",
    "fashion_mnist": "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
}
FILES = (
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
)
# Of the uncompressed bytes, in the order of FILES.
CHECKSUMS = {
    "mnist": (
        "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
        "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
        "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
        "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
    ),
    "fashion_mnist": (
        "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
        "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
        "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
        "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
    ),
}
_GARMENTS = (
    "T-shirt/top",
    "Trouser",
    "Pullover",
    "Dress",
    "Coat",
    "Sandal",
    "Shirt",
    "Sneaker",
    "Bag",
    "Ankle boot",
)


def read_builtin(config: DataConfig) -> Source:
    """Reads a built-in set. MNIST and Fashion-MNIST keep their official test rows."""
    for key in ("path", "val_path", "test_path"):
        value = getattr(config, key)
        if value and value != config.dir:  # DVC's params name the folder as the data
            raise InputError(
                f"data.{key}={value}: data={config.name} takes no file; "
                "add data=table, arrays or images"
            )
    images, labels, origin = _read_digits() if config.name == "digits" else _read_mnist(config)
    classes: tuple[Label, ...] = _GARMENTS if config.name == "fashion_mnist" else tuple(range(10))
    reading = Reading(name=config.name, task="classification", classes=classes)
    return Source(reading, images[:, None], labels.astype(np.int64), origin, PixelEncoder.fit)


def _read_digits() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    spec = importlib.util.find_spec("sklearn")  # importing it would cost a second
    if spec is None or spec.origin is None:
        raise InputError(
            "data=digits comes with scikit-learn, which is missing; pip install scikit-learn"
        )
    table = np.loadtxt(
        Path(spec.origin).parent / "datasets/data/digits.csv.gz", delimiter=","
    ).astype(np.uint8)
    return table[:, :-1].reshape(-1, 8, 8), table[:, -1], origins({MAIN: len(table)})


def _read_mnist(config: DataConfig) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    folder = _find_folder(config)
    files = zip(FILES, CHECKSUMS[config.name], strict=True)
    x, y, test_x, test_y = (
        _parse_idx(_fetch(config, folder, name, sha256)) for name, sha256 in files
    )
    return (
        np.concatenate([x, test_x]),
        np.concatenate([y, test_y]),
        origins({MAIN: len(y), TEST: len(test_y)}),
    )


def _find_folder(config: DataConfig) -> Path:
    root = Path(config.dir).expanduser()
    for folder in (root / config.name, root / config.name.replace("_", "-"), root):
        if any(_find_file(folder, name) for name in FILES):
            return folder
    return root / config.name


def _find_file(folder: Path, name: str) -> Path | None:
    return next((path for path in (folder / f"{name}.gz", folder / name) if path.is_file()), None)


def _fetch(config: DataConfig, folder: Path, name: str, sha256: str) -> bytes:
    path = _find_file(folder, name)
    if path is None:
        path = folder / f"{name}.gz"
        download(f"{(config.mirror or URLS[config.name]).rstrip('/')}/{path.name}", path, sha256)
    content = read_checked(path, sha256)
    if content is None:
        raise InputError(
            f"{path} lacks the checksum of {config.name}'s file; "
            "delete it, or set data.dir elsewhere"
        )
    return content


def _parse_idx(content: bytes) -> np.ndarray:
    shape = np.frombuffer(content, ">u4", count=content[3], offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + shape.nbytes).reshape(shape)
