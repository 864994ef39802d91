"""Editing Artifacts.toml, and putting the tarball beside it."""

import os
import signal
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

from support.cli import torchart
from torchart.artifact.artifacts_toml import ArtifactsToml, default_path
from torchart.artifact.bind import Destination, bind
from torchart.artifact.tarball import Tarball
from torchart.core.errors import InputError
from torchart.core.triple import Triple

TOML = Path("Artifacts.toml")
DESTINATION = Destination(Path("out"), TOML, "https://example.invalid")
CPU = "x86_64-linux-gnu-cxx11-cuda+none"
NEW_ENTRY = """\
[[Torch]]
arch = "x86_64"
cuda = "none"
cxxstring_abi = "cxx11"
git-tree-sha1 = "new-tree"
lazy = true
libc = "glibc"
os = "linux"

    [[Torch.download]]
    sha256 = "new-sum"
    url = "https://example.invalid/new.tar.gz"
"""
OLD_ENTRY = NEW_ENTRY.replace("new", "old")
CUDA_ENTRY = OLD_ENTRY.replace('"none"', '"12.8"')
OTHER = """# about Other\n[Other]\nnote = '''\n[[Torch]]\n# text\n'''\n"""


def bind_new(context, triple=CPU, name="new.tar.gz"):
    Path(name).write_text("new tarball")
    tarball = Tarball(Path(name), "new-sum", "new-tree")
    return bind({"Torch": tarball}, Triple.parse(triple), DESTINATION, context)[0]


def after_binding(text, context):
    TOML.write_bytes(text.encode())
    bind_new(context)
    return TOML.read_bytes().decode()


def test_a_new_file_is_laid_out_as_pkg_does(context):
    bind_new(context)
    assert TOML.read_text() == NEW_ENTRY
    assert os.listdir("out") == ["new.tar.gz"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# header\n", "# header\n\nNEW"),
        ("# no newline", "# no newline\n\nNEW"),
        (f"{CUDA_ENTRY}\n{OTHER}", f"{CUDA_ENTRY}\nNEW\n{OTHER}"),
        (f"# mine\n{OLD_ENTRY}\n{OTHER}", f"# mine\nNEW\n{OTHER}"),
        (f"{CUDA_ENTRY}\n{OTHER}\n{OLD_ENTRY}# end\n", f"{CUDA_ENTRY}\n{OTHER}\nNEW# end\n"),
        (OLD_ENTRY.split("\n\n")[0] + "\n", "NEW"),
        (OLD_ENTRY + "    size = 5\n", "NEW"),
        (OLD_ENTRY + '\n[[Torch.download]]\nsha256 = "old-sum"\nurl = "mirror"\n', "NEW\n"),
    ],
)
@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_all_else_stays_as_it_was(context, before, after, start, newline):
    if "\n" not in before:
        newline = "\n"
    expected = start + after.replace("NEW", NEW_ENTRY).replace("\n", newline)
    assert after_binding(start + before.replace("\n", newline), context) == expected


def test_comments_and_spelling_inside_the_replaced_entry_stay(context):
    def annotate(text):
        text = text.replace('-tree"', '-tree"  # checked\n# why lazy').replace("true", "false")
        return text.replace('"x86_64"', "'AMD64'").replace("[[Torch]]", '[[ "Torch" ]] # cpu')

    assert after_binding(annotate(OLD_ENTRY), context) == annotate(NEW_ENTRY)


def test_a_mirror_of_the_same_tarball_stays(context):
    mirrored = NEW_ENTRY + '\n[[Torch.download]]\nsha256 = "new-sum"\nurl = "mirror"\n'
    assert after_binding(mirrored, context) == mirrored


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (OLD_ENTRY.split("\n\n")[0] + '\ndownload = [{sha256 = "old", url = "old"}]\n', 1),
        ('Torch = [{os = "linux", arch = "x86_64", cuda = "none", cxxstring_abi = "cxx11"}]\n', 1),
        ('Torch = [\n  {os = "macos", arch = "aarch64"}, # mac\n]\n', 2),
    ],
)
def test_inline_tables(context, text, count):
    TOML.write_text(text)
    bound = bind_new(context)
    entries = ArtifactsToml.read(TOML).entries("Torch")
    assert (entries[-1], len(entries)) == (bound, count)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[[Torch]\n", "not valid TOML.*line 1"),
        (b"a = 1\na = 2\n", "not valid TOML"),
        ("# é".encode("utf-16"), "not UTF-8"),
        (b'[Torch]\ngit-tree-sha1 = "x"\n', r"single \[Torch\]"),
        (b'[[Torch]]\nos = "linux"\n', "has no arch"),
        (OLD_ENTRY.encode() * 2, "twice"),
    ],
)
def test_a_file_that_cannot_be_edited_is_left_alone(context, content, message):
    TOML.write_bytes(content)
    with pytest.raises(InputError, match=message):
        bind_new(context)
    assert (TOML.read_bytes(), os.listdir("out")) == (content, [])


def test_an_untagged_twin_stays_with_a_warning(context):
    untagged = OLD_ENTRY.replace('cuda = "none"\n', "")
    assert after_binding(untagged, context) == f"{untagged}\n{NEW_ENTRY}"
    assert "Julia prefers" in context.progress.warnings[0]


def test_a_link_and_the_permissions_behind_it_stay(context):
    Path("real.toml").touch(0o640)
    TOML.symlink_to("real.toml")
    bind_new(context)
    assert (TOML.is_symlink(), TOML.read_text()) == (True, NEW_ENTRY)
    assert TOML.stat().st_mode & 0o777 == 0o640


def test_julias_preferred_name_is_the_default_where_it_exists():
    assert default_path() == TOML
    Path("JuliaArtifacts.toml").touch()
    assert default_path() == Path("JuliaArtifacts.toml")


def fail_replacing_toml(monkeypatch, action):
    replace = Path.replace

    def interfere(self, target):
        if target.name == TOML.name:
            action()
        return replace(self, target)

    TOML.write_text(OLD_ENTRY)
    Path("out").mkdir()
    Path("out/new.tar.gz").write_text("old tarball")
    monkeypatch.setattr(Path, "replace", interfere)


def test_if_the_file_cannot_be_replaced_the_old_tarball_comes_back(context, monkeypatch):
    fail_replacing_toml(monkeypatch, lambda: Path("absent/file").read_text())
    with pytest.raises(FileNotFoundError):
        bind_new(context)
    assert (TOML.read_text(), Path("out/new.tar.gz").read_text()) == (OLD_ENTRY, "old tarball")
    assert os.listdir("out") == ["new.tar.gz"]


def test_an_interrupt_between_the_renames_leaves_both_as_they_were(context, monkeypatch):
    fail_replacing_toml(monkeypatch, lambda: signal.raise_signal(signal.SIGINT))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        bind_new(context)
    signal.signal(signal.SIGINT, before)
    assert (TOML.read_text(), Path("out/new.tar.gz").read_text()) == (OLD_ENTRY, "old tarball")
    assert os.listdir("out") == ["new.tar.gz"]


def test_processes_lose_none_of_each_others_entries(context):
    triples = [f"x86_64-linux-gnu-cuda+12.{minor}" for minor in range(12)]
    with ProcessPoolExecutor(4) as pool:
        bound = set(pool.map(bind_new, [context] * 12, triples, triples))
    assert set(ArtifactsToml.read(TOML).entries("Torch")) == bound


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--artifacts-toml", "broken.toml"], "broken.toml is not valid TOML"),
        (["--artifacts-toml", "locked.toml"], "locked.toml is read-only"),
        (["--artifacts-toml", "."], "is a folder"),
        (["--out", "broken.toml/below"], "is a file, not a folder"),
        (["--url-base", "example.invalid/x"], "not an http, https or file URL"),
        (["--url-base", "https://me:hush@example.invalid"], "credentials"),
        (["--license", "absent"], "is not a file"),
        (["--sha256", "abc"], "64 hexadecimal digits"),
        (["--triple", "pdp11"], "not a Julia platform triple"),
    ],
)
def test_build_refuses_before_it_fetches(arguments, message):
    Path("broken.toml").write_text("[")
    Path("locked.toml").touch(0o444)
    error = torchart("build", *arguments, expect=2).err
    assert message in error
    assert "Fetch" not in error
    assert "hush" not in error
