import gzip
import io
import random
import tarfile

import pytest

from support.miniature import pack
from torchart.artifact.tarball import read_contents
from torchart.artifact.tree_hash import Mode, TreeHash
from torchart.core.errors import InputError

pytestmark = pytest.mark.quick

# What Julia's Pkg gives for a.b, an executable a/x, and a link a0 to it.
KNOWN_HASH = "a023fe360f8bb5d4bb569c75394134d58d84eca5"


def test_someone_elses_tarball_has_julias_hash(tmp_path):
    def add(name, content=b"", **fields):
        member = tarfile.TarInfo(name)
        member.size = len(content)
        for field, value in fields.items():
            setattr(member, field, value)
        archive.addfile(member, io.BytesIO(content))

    with tarfile.open(tmp_path / "other.tar.xz", "w:xz") as archive:
        add("./empty", type=tarfile.DIRTYPE)
        add("./a0", type=tarfile.SYMTYPE, linkname="a/x")
        add("./a/x", b"2\n", mode=0o700)
        add("./a.b", b"1\n", mode=0o655)
    contents = read_contents(tmp_path / "other.tar.xz", keep="a.b")
    assert (contents.tree_hash, contents.kept) == (KNOWN_HASH, {"a.b": b"1\n"})


def test_trees_on_which_julia_disagrees_with_itself_are_refused():
    with pytest.raises(InputError, match=r"\.git"):
        TreeHash().add_file("a/.git/config", Mode.FILE, 0, [])
    with pytest.raises(InputError, match="not ASCII"):
        TreeHash().add_link("a", "é")


def test_bytes_depend_on_neither_jobs_nor_modes(tmp_path, monkeypatch):
    monkeypatch.setattr("torchart.artifact.gzip.BLOCK_SIZE", 1000)
    library = tmp_path / "tree/lib/liba.so"
    library.parent.mkdir(parents=True)
    library.write_bytes(random.Random(0).randbytes(50_000))
    first = pack(tmp_path / "tree", tmp_path / "first.tar.gz", jobs=1)
    library.chmod(0o400)
    second = pack(tmp_path / "tree", tmp_path / "second.tar.gz", jobs=7)
    assert first.path.read_bytes() == second.path.read_bytes()
    assert library.read_bytes() in gzip.decompress(first.path.read_bytes())
    assert read_contents(first.path, keep="").tree_hash == first.tree_hash
