import importlib
import sys
import zipfile

import numba
import pytest

KERNEL = """
from regsweep.core.compiling import compile_cached


def add_one(x):
    return x + 1


add_one = compile_cached(add_one, calls=[add_one])
"""


@pytest.mark.parametrize("is_home_writable", [False, True])
@pytest.mark.parametrize("is_zipped", [False, True], ids=["installed", "exported"])
def test_code_runs_where_nothing_can_be_written_beside_it(
    is_zipped, is_home_writable, tmp_path, monkeypatch
):
    # A file where a folder is needed stops root too.
    (tmp_path / "__pycache__").touch()
    home = tmp_path / "home"
    if not is_home_writable:
        home.touch()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    if is_zipped:
        with zipfile.ZipFile(tmp_path / "code.zip", "w") as archive:
            archive.writestr("a_kernel.py", KERNEL)
        monkeypatch.syspath_prepend(tmp_path / "code.zip")
    else:
        (tmp_path / "a_kernel.py").write_text(KERNEL)
        monkeypatch.syspath_prepend(tmp_path)
    try:
        assert importlib.import_module("a_kernel").add_one(1) == 2
    finally:
        sys.modules.pop("a_kernel", None)
    assert any(home.rglob("*.nbc")) == is_home_writable
