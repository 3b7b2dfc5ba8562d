import pytest

from regsweep.core.contents import check_contents, write_contents
from regsweep.core.errors import InputError
from regsweep.core.files import LARGE_BYTES, link_or_copy, replacing, write_atomically


def test_a_write_that_fails_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "file"
    write_atomically(path, "old")
    with pytest.raises(OSError, match="full"), replacing(path) as draft:
        draft.write_text("half")
        raise OSError("full")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_two_writers_of_one_file_never_mix_their_bytes(tmp_path):
    path = tmp_path / "file"
    with replacing(path) as first:
        first.write_text("first")
        write_atomically(path, "the second")
    assert path.read_text() == "first"


@pytest.mark.parametrize(("size", "is_linked"), [(10, False), (LARGE_BYTES + 1, True)])
def test_only_a_large_file_is_linked(tmp_path, size, is_linked):
    (tmp_path / "file").write_bytes(bytes(size))
    (tmp_path / "pointer").symlink_to("file")
    link_or_copy(tmp_path / "pointer", tmp_path / "again")
    assert not (tmp_path / "again").is_symlink()
    assert (tmp_path / "again").stat().st_size == size
    assert (tmp_path / "again").samefile(tmp_path / "file") == is_linked


def test_contents_name_the_file_that_changed_and_allow_new_ones(tmp_path):
    (tmp_path / "data").mkdir()
    for name in ("data/weights", "notes"):
        (tmp_path / name).write_text("as written")
    write_contents(tmp_path, of="a test")
    (tmp_path / "added").touch()
    assert check_contents(tmp_path).of == "a test"
    (tmp_path / "notes").write_text("as wrotten")
    check_contents(tmp_path, only=["data"])
    with pytest.raises(InputError, match="notes is damaged"):
        check_contents(tmp_path)
    (tmp_path / "contents.json").write_text("{")
    with pytest.raises(InputError, match=r"contents\.json is damaged"):
        check_contents(tmp_path, only=["data"])
