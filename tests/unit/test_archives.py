import stat
import zipfile

import pytest

from torchart.cache import Blob
from torchart.errors import InputError
from torchart.libtorch.archives import ZipArchive


def link(name):
    member = zipfile.ZipInfo(name)
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.fixture
def archive_of(tmp_path, context):
    def make(members, damage=lambda content: content):
        path = tmp_path / "test.zip"
        with zipfile.ZipFile(path, "w") as archive:
            for member, content in members:
                archive.writestr(member, content)
        path.write_bytes(damage(path.read_bytes()))
        return ZipArchive(Blob(path, "0" * 64), context.cache)

    return make


def test_only_what_is_asked_for_is_unpacked(archive_of):
    archive = archive_of([("lib/a", "1"), ("lib/b", "2")])
    assert archive.path("lib/a").read_text() == "1"
    assert not (archive.root / "lib/b").exists()


def test_a_damaged_copy_is_unpacked_again(archive_of):
    archive_of([("a", "right")]).path("a").write_text("wrong")
    assert archive_of([("a", "right")]).path("a").read_text() == "right"


def test_a_damaged_member_is_refused(archive_of):
    archive = archive_of([("a", "right")], lambda content: content.replace(b"right", b"wrong"))
    with pytest.raises(InputError, match="a cannot be unpacked"):
        archive.path("a")
    assert list(archive.root.iterdir()) == []


def test_a_link_becomes_a_copy(archive_of):
    path = archive_of([("lib/a.so.1", "code"), (link("lib/a.so"), "a.so.1")]).path("lib/a.so")
    assert (path.is_symlink(), path.read_text()) == (False, "code")


@pytest.mark.parametrize("target", ["../../outside", "/outside", "a"])
def test_a_link_that_leads_nowhere_inside_is_refused(archive_of, target):
    with pytest.raises(InputError, match="the link lib/a"):
        archive_of([(link("lib/a"), target)]).path("lib/a")


@pytest.mark.parametrize("name", ["/a", "../a", "lib/../../a", "..\\a", "C:/a", "./twice"])
def test_unsafe_names_are_refused(archive_of, name):
    with pytest.raises(InputError, match=r"leads out|twice"):
        archive_of([("twice", ""), (name, "")])


def test_workspaces_in_use_are_kept_and_abandoned_ones_removed(context):
    abandoned = context.cache.folder("work") / "abandoned"
    abandoned.mkdir()
    with context.cache.workspace() as first, context.cache.workspace() as second:
        assert set(abandoned.parent.iterdir()) == {first, second}
    assert list(abandoned.parent.iterdir()) == []
