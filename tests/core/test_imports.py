import sys
from pathlib import Path

import pytest

from regsweep.core.errors import InputError
from regsweep.core.imports import list_imports
from regsweep.core.usercode import find_files, import_class, import_roots, name_source


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write_files(files):
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)

    return write_files


def test_imports_are_found_at_any_depth_and_relative_ones_resolved(write):
    write({"m.py": "import a.b\nfrom . import c\ndef f():\n    from ..d.e import g as h\n"})
    assert set(list_imports(Path("m.py"), ("top", "sub"))) == {
        ("a", "b"),
        ("top", "sub", "c"),
        ("top", "d", "e", "g"),
    }


def test_a_file_that_is_not_python_is_named(write):
    write({"m.py": "def ("})
    with pytest.raises(InputError, match=r"m\.py is not valid Python"):
        find_files("m.py:Net")


def test_only_the_imported_files_are_followed_even_in_a_circle(write):
    write(
        {
            "nets/net.py": "import os, near\nfrom shared.blocks import Block",
            "nets/near.py": "import net",
            "nets/unused.py": "",
            "shared/__init__.py": "",
            "shared/blocks.py": "",
        }
    )
    found = list(find_files("nets/net.py:Net"))
    assert found == ["near.py", "net.py", "shared/__init__.py", "shared/blocks.py"]


def test_a_link_into_a_cache_keeps_its_name_and_its_neighbours(write):
    write({"cache/0f3a": "import near", "near.py": ""})
    Path("net.py").symlink_to("cache/0f3a")
    assert list(find_files("net.py:Net")) == ["near.py", "net.py"]


def test_a_file_in_a_package_is_imported_by_its_dotted_name(write, monkeypatch):
    source = "lib/shelf/models/net.py:Net"
    write(
        {
            "lib/shelf/__init__.py": "",
            "lib/shelf/sizes.py": "WIDTH = 7",
            "lib/shelf/models/__init__.py": "",
            "lib/shelf/models/net.py": "from ..sizes import WIDTH\nclass Net:\n    width = WIDTH",
        }
    )
    assert "shelf/sizes.py" in find_files(source)
    assert name_source(source) == "shelf/models/net.py:Net"
    for root in import_roots(source):
        monkeypatch.syspath_prepend(root)
    try:
        assert import_class(source).width == 7
        assert import_class(name_source(source)) is import_class(source)
    finally:
        for name in [name for name in sys.modules if name.partition(".")[0] == "shelf"]:
            del sys.modules[name]
