"""Calls Hydra without touching the global state of a Hydra application that may be calling us."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml
from hydra import initialize, initialize_config_dir, version
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.sources_registry import SourcesRegistry
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.core.utils import JobRuntime
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult
from omegaconf import DictConfig
from omegaconf._utils import get_yaml_loader
from omegaconf.errors import OmegaConfBaseException

from ..core.errors import InputError
from .yaml_size import read_bounded


@contextmanager
def separate_hydra(what: str, folder: Path | None = None) -> Iterator[list[Path]]:
    """Starts a Hydra of our own, and turns its errors into one line about `what`.

    Args:
        folder: Where the primary config lies. Without one, Hydra can only order the files.

    Yields:
        A list that gains each file that Hydra reads.
    """
    files: list[Path] = []

    class BoundedFiles(FileConfigSource):
        def load_config(self, config_path: str) -> ConfigResult:
            path = Path(self.path, self._normalize_file_name(config_path))
            if path.is_file():
                content = read_bounded(path)
                files.append(path)
                if folder is None:
                    # Only the order of the files is wanted, so their values need not be loaded.
                    header = self._get_header_dict(content[:512].decode(errors="ignore"))
                    source = f"file://{self.path}"
                    return ConfigResult(self.provider, source, _only_defaults(content), header)
            return super().load_config(config_path)

    Plugins.instance()  # its first call fills the registry
    sources = SourcesRegistry.instance().types
    file_source = sources["file"]
    hydra = GlobalHydra.instance().hydra
    base = version.getbase()
    name = JobRuntime().get("name")
    GlobalHydra.instance().clear()
    sources["file"] = BoundedFiles
    try:
        with _initialize(folder):
            yield files
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError, OSError) as error:
        raise InputError(f"{what} cannot be composed: {one_line(error)}") from None
    except RecursionError:
        raise InputError(f"{what} cannot be composed: its defaults lists form a circle") from None
    finally:
        sources["file"] = file_source
        GlobalHydra.instance().hydra = hydra
        version.VersionBase.instance().version_base = base
        JobRuntime().set("name", name)


def parse_yaml(content: bytes) -> Any:
    """Reads YAML as OmegaConf does, so that `1e-3` is a number, but builds none of its nodes."""
    tree = _parse_once(content)
    return {} if tree is None else deepcopy(tree)


@lru_cache
def _parse_once(content: bytes) -> Any:
    return yaml.load(content, get_yaml_loader())


def _only_defaults(content: bytes) -> DictConfig:
    tree = parse_yaml(content)
    has_defaults = isinstance(tree, dict) and tree.get("defaults")
    return DictConfig({"defaults": tree["defaults"]} if has_defaults else {})


def _initialize(folder: Path | None) -> initialize | initialize_config_dir:
    if folder is None:
        return initialize(config_path=None, version_base="1.3")
    return initialize_config_dir(str(folder), version_base="1.3")


def search_path(folders: Iterable[Path]) -> str:
    """Returns the override that makes Hydra look in these folders, in this order."""
    addresses = [f"file://{folder}" for folder in folders]
    return f"hydra.searchpath=[{','.join(map(quote, addresses))}]"


def quote(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def one_line(error: BaseException) -> str:
    text = str(error) or str(error.__cause__)
    return " ".join(re.split(r"Config search path|full_key", text)[0].split())
