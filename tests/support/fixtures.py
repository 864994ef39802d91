"""Fixtures that build something, each when a test first asks for it."""

import ctypes
import os
import shutil
from functools import partial
from pathlib import Path

import pytest

from support.builds import Build
from support.client import Client
from support.exports import exported
from support.libtorch import TRIPLE, ZIP_PATH, official_zip, run_pytorch, wheel
from support.miniature import tiny_project
from support.server import Server
from support.tools import REPOSITORY, julia, made_once, run_julia


@pytest.fixture(scope="session")
def mirror():
    with Server() as server:
        server.add(ZIP_PATH, official_zip())
        yield server


@pytest.fixture(scope="session")
def build(mirror, tmp_path_factory):
    """The main job, from an official zip."""
    arguments = ("--variant", "cpu", "--triple", TRIPLE)
    return Build(tmp_path_factory, "main", *arguments, TORCHART_MIRROR=mirror.url)


@pytest.fixture(scope="session")
def pair(build, mirror, tmp_path_factory):
    """The main job with --split, which takes its Torch from the cache."""
    return Build(tmp_path_factory, "pair", "--split", TORCHART_MIRROR=mirror.url)


def given_wrapper(config, api):
    if prefix := config.getoption("--prefix"):
        for library in config.getoption("--open-first"):
            ctypes.CDLL(library)
        return Client(prefix, api)
    return None


@pytest.fixture(scope="session")
def doeye(request):
    given = given_wrapper(request.config, "doeye_caml")
    return given or Client(request.getfixturevalue("build").prefix, "doeye_caml")


@pytest.fixture(scope="session")
def c_api(request, tmp_path_factory):
    if given := given_wrapper(request.config, "torch_c_api"):
        return given
    # After the main job, whose compressed libtorch it takes from the cache.
    _, mirror = map(request.getfixturevalue, ("build", "mirror"))
    built = Build(tmp_path_factory, "c_api", "--api", "torch_c_api", TORCHART_MIRROR=mirror.url)
    return Client(built.prefix, "torch_c_api")


@pytest.fixture(scope="session", params=["doeye", "c_api"])
def client(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def modules(tmp_path_factory):
    write = partial(run_pytorch, REPOSITORY / "tests/support/make_modules.py")
    return exported("modules", write, tmp_path_factory.mktemp("modules"))


@pytest.fixture
def tiny():
    """The arguments of a build that takes a second or two: a tiny libtorch, a tiny wrapper."""
    return tiny_project()


@pytest.fixture
def yggdrasil():
    """A checkout of the stand-in, and a licence, in the current folder."""
    shutil.copytree(REPOSITORY / "tests/support/yggdrasil", "Yggdrasil")
    Path("LICENSE").write_text("PyTorch's terms")


@pytest.fixture
def wheel_on_pips_path(monkeypatch):
    """Tests name a mirror, which keeps torchart from adding PyTorch's wheel index."""
    links = [*os.environ.get("PIP_FIND_LINKS", "").split(), wheel().parent.as_uri()]
    monkeypatch.setenv("PIP_FIND_LINKS", " ".join(links))


@pytest.fixture(scope="session")
def bindings_depot(build):
    """Shared by all test processes, so that each Julia compiles the bindings once."""

    # What is compiled with Julia's defaults also serves the tests that optimize less.
    def precompile(depot):
        script = "push!(LOAD_PATH, ARGS[1]); using LibDoeyeCaml"
        run_julia(julia("1.12"), depot, "-e", script, build.prefix / "share/julia")

    return made_once(build.folder.with_name("bindings-depot"), precompile)
