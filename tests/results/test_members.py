import pytest

from regsweep.config.member import Member
from regsweep.results.members import MemberStore
from regsweep.trainers.jobs import Snapshot
from regsweep.trainers.progress import Progress
from support import setting_with


@pytest.fixture
def member():
    return Member(run="trial", setting=setting_with({}), seed=0, fold=0)


def after(n_epochs, member, state):
    return Snapshot(member, Progress(val=(0.5,) * n_epochs), state)


def test_a_member_comes_back_as_last_saved_and_older_tensors_go(tmp_path, member):
    store = MemberStore(tmp_path)
    store.save(after(1, member, b"first"))
    store.save(after(3, member, b"second"))
    loaded = store.load(member)
    assert (loaded.progress.epochs, loaded.state) == (3, b"second")
    assert store.size(member.key) == 6
    assert len(list(tmp_path.iterdir())) == 2


def test_a_checkpoint_is_stored_as_one(tmp_path, member):
    store = MemberStore(tmp_path)
    store.save(after(2, member, b"PK\x03\x04 and the rest"))
    assert (tmp_path / f"{member.key}.2.ckpt").read_bytes() == store.load(member).state
    store.discard_state(member.key)
    assert [path.suffix for path in tmp_path.iterdir()] == [".json"]


@pytest.mark.parametrize("pattern", ["*.json", "*.safetensors"])
@pytest.mark.parametrize(
    "damage", [lambda content: content[:-1], lambda content: bytes(len(content))]
)
def test_a_damaged_member_starts_again(tmp_path, member, pattern, damage):
    store = MemberStore(tmp_path)
    store.save(after(2, member, b"tensors"))
    (path,) = tmp_path.glob(pattern)
    path.write_bytes(damage(path.read_bytes()))
    assert store.load(member) == Snapshot(member, Progress(), None)


def test_scores_outlive_discarded_weights_and_are_copied_without_them(tmp_path, member):
    store = MemberStore(tmp_path / "members")
    other = Member(run="other", setting=member.setting, seed=0, fold=0)
    store.save(after(2, member, b"kept"))
    store.save(after(4, other, b"left"))
    store.copy_to(tmp_path / "copy", keys=[member.key, other.key], with_state=[member.key])
    copy = MemberStore(tmp_path / "copy")
    assert copy.load(member).state == b"kept"
    assert (copy.progress(other.key).epochs, copy.size(other.key)) == (4, 0)
