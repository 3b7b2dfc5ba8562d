"""What installing regsweep needs, and on which machines it cannot work."""

import ast
import platform
import re
import sys
import tomllib
from importlib import metadata

import pytest
from src.check_machine import find_fault

from regsweep.core.package import package_files
from support import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
REQUIREMENTS = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["ray"]


def plain_name(requirement):
    return re.sub(r"[_.]", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield node.module.partition(".")[0]


def test_every_library_that_is_imported_is_declared():
    declared = set(map(plain_name, REQUIREMENTS))
    providers = metadata.packages_distributions()
    undeclared = {}
    for name, path in package_files().items():
        for package in set(imported_packages(path)) - sys.stdlib_module_names - {"regsweep"}:
            if declared.isdisjoint(map(plain_name, providers.get(package, []))):
                undeclared[package] = name
    assert undeclared == {}


def test_every_declared_library_has_a_floor_and_is_locked():
    assert [requirement for requirement in REQUIREMENTS if ">=" not in requirement] == []
    lines = (ROOT / "requirements.lock").read_text().splitlines()
    locked = {plain_name(line) for line in lines if "==" in line}
    assert set(map(plain_name, REQUIREMENTS)) - locked == set()


@pytest.mark.parametrize(
    ("system", "machine", "release", "fault"),
    [
        ("Darwin", "x86_64", "14.5", "Intel Mac"),
        ("Darwin", "arm64", "13.6", "macOS 14 or later"),
        ("Windows", "AMD64", "", "WSL"),
        ("Darwin", "arm64", "15.1", None),
        ("Linux", "aarch64", "", None),
    ],
)
def test_setup_says_where_it_cannot_work(system, machine, release, fault, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    monkeypatch.setattr(platform, "mac_ver", lambda: (release, (), machine))
    if fault:
        assert fault in find_fault()
    else:
        assert find_fault() is None
