import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from support.libtorch import SHARED_CACHE
from support.programs import SEEING_ALL, link_usual_programs
from support.server import Server, closed_port
from torchart.host.cache import Cache
from torchart.host.context import Context
from torchart.host.progress import Progress

pytest_plugins = ["support.fixtures", "support.github"]
WHOLE_PATH, USUAL_PATH = os.environ["PATH"], pytest.StashKey()
LONGEST = ("test_bindings.py", "test_models.py", "test_install.py", "test_processes.py")
LONGEST += ("test_second_device.py", "test_cuda_build.py", "test_added_operators.py")


def pytest_addoption(parser):
    parser.addoption("--prefix", type=Path, help="test the wrapper installed there; build none")
    parser.addoption("--open-first", action="append", default=[], help="a library that it needs")


def pytest_configure(config):
    """No test reaches PyTorch's site or a licence's, and no fixture that outlives a test."""
    os.environ["TORCHART_MIRROR"] = f"http://127.0.0.1:{closed_port()}"
    # Threads that spin while they wait would take the processor from the other tests.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    if hasattr(config, "workerinput"):
        config.stash[USUAL_PATH] = config.workerinput["path"]
    else:
        folder = TemporaryDirectory(prefix="programs-")
        config.add_cleanup(folder.cleanup)
        config.stash[USUAL_PATH] = link_usual_programs(folder.name)


def pytest_configure_node(node):
    """One for all workers, as the compiler's path is part of a cached build's key."""
    node.workerinput["path"] = node.config.stash[USUAL_PATH]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The files that take longest start first, so that no worker ends long after the others."""
    items.sort(key=lambda item: item.path.name not in LONGEST)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """In a hook, so that it holds for the fixtures of a module or a session too."""
    sees_all = any(map(item.get_closest_marker, SEEING_ALL))
    # The usual programs come first, so that all tests find one compiler and share its builds.
    os.environ["PATH"] = os.pathsep.join([item.config.stash[USUAL_PATH], *[WHOLE_PATH] * sees_all])


def pytest_sessionstart(session):
    """Downloads are kept from one run to the next, but every run makes its own builds."""
    if not hasattr(session.config, "workerinput") and not session.config.getoption("--prefix"):
        shutil.rmtree(SHARED_CACHE / "v1/builds", ignore_errors=True)


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path):
    """No test reaches the user's cache or the checkout."""
    monkeypatch.setenv("TORCHART_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("CCACHE_DISABLE", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("torchart.host.retry.FIRST_PAUSE", 0.01)
    monkeypatch.chdir(tmp_path)


class RecordedProgress(Progress):
    def __init__(self):
        self.notices, self.warnings = [], []

    def notice(self, text):
        self.notices.append(text)

    def warn(self, text):
        self.warnings.append(text)


@pytest.fixture
def context(tmp_path):
    return Context(Cache(tmp_path / "cache"), RecordedProgress())


@pytest.fixture
def server():
    with Server() as running:
        yield running
