import ctypes
import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.cli import Done, torchart
from support.client import Client
from support.libtorch import SHARED_CACHE, TRIPLE, ZIP_PATH, official_zip, run_pytorch, wheel
from support.server import Server
from support.tools import REPOSITORY, require, run


@dataclass
class Build:
    folder: Path
    done: Done

    @property
    def tarball(self):
        return Path(self.done.json["tarball"])

    @property
    def prefix(self):
        unpacked = self.folder / "unpacked"
        if not unpacked.exists():
            unpacked.mkdir()
            run("tar", "-xzf", self.tarball, "-C", unpacked)
        return unpacked


@pytest.fixture(scope="session")
def mirror():
    with Server() as server:
        server.add(ZIP_PATH, official_zip())
        yield server


@pytest.fixture(scope="session")
def build(mirror, tmp_path_factory):
    """The main job, from an official zip."""
    require("c++")
    folder = tmp_path_factory.mktemp("main")
    (folder / "Artifacts.toml").write_bytes((REPOSITORY / "Artifacts.toml").read_bytes())
    arguments = ("build", "--variant", "cpu", "--triple", TRIPLE, "--json")
    environment = {"TORCHART_MIRROR": mirror.url, "TORCHART_CACHE_DIR": SHARED_CACHE}
    return Build(folder, torchart(*arguments, cwd=folder, no_proxy="127.0.0.1", **environment))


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
    require("c++")
    folder = tmp_path_factory.mktemp("c_api")
    arguments = ("build", "--api", "torch_c_api", "--libtorch", wheel(), "--json")
    done = torchart(*arguments, cwd=folder, TORCHART_CACHE_DIR=SHARED_CACHE)
    return Client(Build(folder, done).prefix, "torch_c_api")


@pytest.fixture(scope="session", params=["doeye", "c_api"])
def client(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def modules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    run_pytorch(REPOSITORY / "tests/support/make_modules.py", folder)
    return folder


@pytest.fixture
def wheel_on_pips_path(monkeypatch):
    """Tests name a mirror, which keeps torchart from adding PyTorch's wheel index."""
    links = [*os.environ.get("PIP_FIND_LINKS", "").split(), wheel().parent.as_uri()]
    monkeypatch.setenv("PIP_FIND_LINKS", " ".join(links))
