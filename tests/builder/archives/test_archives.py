import gzip
import os
import random
import shutil
import stat
import struct
import tarfile
import zipfile
from pathlib import Path

import pytest

from torchart.archives import limits
from torchart.archives.filetree import ZipArchive
from torchart.artifact.tarball import adopt, compress, join, read_contents
from torchart.auditing.opening import open_subject
from torchart.core.errors import InputError
from torchart.host.cache import Blob

pytestmark = pytest.mark.quick


def link(name):
    member = zipfile.ZipInfo(name)
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.fixture
def archive_of(tmp_path, context):
    def make(members, damage=lambda content: content, compression=zipfile.ZIP_STORED):
        path = tmp_path / "test.zip"
        with zipfile.ZipFile(path, "w", compression) as archive:
            for member, content in members:
                archive.writestr(member, content)
        path.write_bytes(damage(path.read_bytes()))
        return ZipArchive(path, context.cache.unpacking_folder(Blob(path, "0" * 64)))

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
        archive_of([(link("lib/a"), target)])


@pytest.mark.parametrize("name", ["/a", "../a", "lib/../../a", "..\\a", "C:/a", "./twice"])
def test_unsafe_names_are_refused(archive_of, name):
    with pytest.raises(InputError, match=r"leads out|twice"):
        archive_of([("twice", ""), (name, "")])


def test_nothing_is_written_below_a_link_or_a_file(archive_of):
    for members in ([(link("lib"), "real"), ("lib/a", "")], [("lib/a", ""), ("lib", "")]):
        with pytest.raises(InputError, match=r"lies below|twice"):
            archive_of([("real", ""), *members])


def test_a_bomb_is_refused_by_its_headers(archive_of, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_ALLOWED", 10**6)
    zeros = ("zeros", bytes(900_000))
    assert archive_of([zeros], compression=zipfile.ZIP_DEFLATED).path("zeros").exists()
    for second in (("more", zeros[1]), (link("again"), "zeros")):
        with pytest.raises(InputError, match=r"unpacks to more than 1\.0 MB"):
            archive_of([zeros, second], compression=zipfile.ZIP_DEFLATED)
    monkeypatch.setattr(limits, "MOST_FILES", 10)
    with pytest.raises(InputError, match="more than 10 files"):
        archive_of([(str(number), "") for number in range(11)])


def test_a_member_that_understates_its_size_is_stopped_there(archive_of):
    sizes = struct.pack("<I", 50_000_000), struct.pack("<I", 1000)
    archive = archive_of(
        [("a", bytes(50_000_000))], lambda content: content.replace(*sizes), zipfile.ZIP_DEFLATED
    )
    with pytest.raises(InputError, match="size or checksum is wrong"):
        archive.path("a")


def test_the_limits_admit_the_largest_real_archives(tmp_path):
    (tmp_path / "large.zip").touch()
    os.truncate(tmp_path / "large.zip", 2 * 10**9)
    intake = limits.ArchiveLimits(tmp_path / "large.zip")
    names = {intake.admit(f"libtorch/{n // 100}/{n}.h", 10**6) for n in range(15_000)}
    assert len(names) == 15_000


def test_zip64(archive_of, monkeypatch):
    """zipfile is made to write the records that it would for gigabytes."""
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    members = [(name, name * 1000) for name in "ab"]
    archive = archive_of(members, compression=zipfile.ZIP_DEFLATED)
    assert b"PK\x06\x06" in Path("test.zip").read_bytes()
    assert archive.path("b").read_text() == "b" * 1000


@pytest.mark.parametrize("seed", range(3))
def test_damage_anywhere_gives_an_error_or_the_right_bytes(archive_of, seed):
    choose, refused = random.Random(seed), 0

    def damage(content):
        position = choose.randrange(len(content))
        return content[:position] + choose.randbytes(1) + content[position + 1 :]

    for _ in range(150):
        shutil.rmtree("cache/v1/unpacked", ignore_errors=True)
        try:
            archive = archive_of([("a", "text " * 50)], damage, zipfile.ZIP_DEFLATED)
            assert all(archive.path(name).read_text() == "text " * 50 for name in archive.names)
        except InputError:
            refused += 1
    assert 30 < refused < 150


def tar_header(name, kind=tarfile.REGTYPE, size=0, target=""):
    header = tarfile.TarInfo(name)
    header.type, header.size, header.linkname = kind, size, target
    return header.tobuf(tarfile.GNU_FORMAT)


@pytest.mark.parametrize(
    ("headers", "message"),
    [
        ([tar_header("/lib/a.so")], "leads out"),
        ([tar_header("lib/../../a.so")], "leads out"),
        ([tar_header("a.so"), tar_header("./a.so")], "twice"),
        ([tar_header("lib", tarfile.SYMTYPE, target=".."), tar_header("lib/a.so")], "below a"),
        ([tar_header("a.so", tarfile.LNKTYPE, target="../outside")], "nor a link to one of"),
        ([tar_header("a.so", tarfile.CHRTYPE)], "is no file"),
        ([tar_header("a.so", size=1 << 40), bytes(1 << 20)], "unpacks to more than 100.0 MB"),
        ([tar_header("pax", tarfile.XHDTYPE, size=1 << 33)], "has a header of"),
        ([tar_header("a.so", size=5000)], "is cut short"),
        ([b"no header" * 99], "not a readable tarball"),
    ],
)
def test_hostile_tarballs_are_refused_and_write_nothing_outside(tmp_path, headers, message):
    Path("hostile.tar.gz").write_bytes(gzip.compress(b"".join(headers) + bytes(1024)))
    with pytest.raises(InputError, match=message):
        open_subject(Path("hostile.tar.gz"), tmp_path / "deep/scratch")
    outside = [path for path in tmp_path.rglob("*.so") if "scratch" not in path.parts]
    assert outside == []
    with pytest.raises(InputError, match=message):
        read_contents(Path("hostile.tar.gz"), "")


@pytest.mark.parametrize("size", [0, 512, 70_001])
def test_a_deflate_stream_passes_into_a_tarball_unchanged(archive_of, size):
    content = random.Random(size).randbytes(size // 2).ljust(size, b"x")
    archive = archive_of([("a", content)], compression=zipfile.ZIP_DEFLATED)
    path, deflated = archive.path("a"), archive.deflated("a")
    passed = join([adopt("lib/a.so", path, deflated)], Path("passed.tar.gz"))
    anew = join([compress({"lib/a.so": path}, Path("piece"), 1)], Path("anew.tar.gz"))
    assert passed.tree_hash == anew.tree_hash
    assert gzip.decompress(passed.path.read_bytes()) == gzip.decompress(anew.path.read_bytes())
    assert (
        Path("test.zip").read_bytes()[deflated.offset :][: deflated.size]
        in passed.path.read_bytes()
    )


def test_workspaces_in_use_are_kept_and_abandoned_ones_removed(context):
    abandoned = context.cache.folder("work") / "abandoned"
    abandoned.mkdir()
    with context.cache.workspace() as first, context.cache.workspace() as second:
        assert set(abandoned.parent.iterdir()) == {first, second}
    assert list(abandoned.parent.iterdir()) == []
