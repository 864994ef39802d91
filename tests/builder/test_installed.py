"""torchart installed outside the checkout runs the job."""

import os
import re
import shutil
import sys
import tarfile
from pathlib import Path

import pytest

from support.cli import torchart
from support.libtorch import SHARED_CACHE, TRIPLE
from support.tools import REPOSITORY, julia, require, run
from torchart.core.files import sha256_of

JOB = ("build", "--variant", "cpu", "--triple", TRIPLE, "--json")
SOURCES = ["builder", "julia", "runtime", "templates", "scripts", "tests", "docs"]
SOURCES += [".gitignore", "LICENSE", "README.md", "pyproject.toml", "requirements.lock"]


@pytest.fixture
def checkout(tmp_path):
    """A repository of the sources as they are, committed or not, without a user's builds."""
    git, copy = require("git"), tmp_path / "checkout"
    listed = run(git, "-C", REPOSITORY, "ls-files", "-z", "-co", "--exclude-standard", *SOURCES)
    for name in filter(None, listed.split("\0")):
        assert not (REPOSITORY / name).is_symlink(), "git makes no links on Windows"
        if (REPOSITORY / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, copy / name)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in (("init", "-q"), ("add", "-A"), (*identity, "commit", "-qm", "All")):
        run(git, "-C", copy, *command)
    return copy


def install(requirement, tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    pip = (sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python")
    run(*pip, "install", "--no-compile", "-c", REPOSITORY / "requirements.lock", requirement)
    shutil.rmtree(tmp_path / "checkout")
    return [tmp_path / "venv/bin/torchart"]


@pytest.mark.sweep
def test_from_a_wheel_elsewhere_and_later_it_gives_the_same_bytes(
    build, mirror, checkout, tmp_path
):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path / "dist", checkout)
    command = install(*(tmp_path / "dist").iterdir(), tmp_path)
    odd = tmp_path / "it's $HOME, é"
    odd.mkdir()
    (tmp_path / "a link with a longer name").symlink_to(odd)
    done = torchart(
        *(*JOB, "--jobs", "3", "--url-base", "https://example.invalid/a b/"),
        command=["sh", "-c", 'umask 077 && exec "$@"', "sh", *command],
        cwd=odd,
        TORCHART_MIRROR=mirror.url,
        TORCHART_CACHE_DIR=tmp_path / "a link with a longer name/cache",
        TZ="Asia/Tokyo",
    )
    assert sha256_of(odd / "artifacts" / build.tarball.name) == sha256_of(build.tarball)
    assert done.json["url"] == f"https://example.invalid/a%20b/{build.tarball.name}"
    assert list((odd / "cache/v1/work").iterdir()) == []
    assert torchart("verify", "--offline", command=command, cwd=odd).out.startswith("ok")


@pytest.mark.sweep
def test_from_a_git_url_it_falls_back_to_the_wheel(checkout, wheel_on_pips_path, tmp_path):
    command = install(f"git+{checkout.as_uri()}", tmp_path)
    done = torchart(*JOB, "--no-strip", "--with-headers", command=command)
    assert "cannot be reached" in done.err
    assert "Taking the wheel instead" in done.err
    assert "holds no licence" not in done.err
    assert done.json["manifest"]["source"]["kind"] == "wheel"
    with tarfile.open(done.json["tarball"]) as archive:
        names = set(archive.getnames())
        (tmp_path / "libc10.so").write_bytes(archive.extractfile("lib/libc10.so").read())
    assert ".symtab" in run(require("readelf"), "-S", tmp_path / "libc10.so")
    assert names >= {
        "include/doeye_caml.h",
        "include/ATen/ATen.h",
        "share/cmake/Torch/TorchConfig.cmake",
        "share/licenses/Torch/LICENSE",
        "share/licenses/Torch/third_party/kineto/LICENSE",
    }


def test_the_commands_of_the_readme(build, mirror, checkout):
    """The build is the one that is in the cache by now, as another checkout changes nothing."""
    blocks = re.findall(r"(?s)```sh\n(.*?)```", (REPOSITORY / "README.md").read_text())
    assert "\nscripts/test\n" in blocks[0]
    # That one is running already.
    script = "".join(blocks).replace("\nscripts/test\n", "\n")
    folders = (checkout / ".venv/bin", Path(julia()).parent, os.environ["PATH"])
    variables = {"TORCHART_MIRROR": mirror.url, "TORCHART_CACHE_DIR": str(SHARED_CACHE)}
    variables |= {"PATH": os.pathsep.join(map(str, folders)), "PYTHON": sys.executable}
    output = run("sh", "-ec", script, cwd=checkout, env=os.environ | variables)
    assert sha256_of(checkout / "artifacts" / build.tarball.name) == sha256_of(build.tarball)
    assert "multiplied two matrices" in output
    assert (checkout / "Torch_jll/src/Torch_jll.jl").is_file()
