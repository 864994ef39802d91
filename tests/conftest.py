import os
import shutil
from pathlib import Path

import pytest

from support.libtorch import SHARED_CACHE
from support.server import Server, closed_port
from torchart.host.cache import Cache
from torchart.host.context import Context
from torchart.host.progress import Progress

pytest_plugins = ["support.fixtures"]


def pytest_addoption(parser):
    parser.addoption("--prefix", type=Path, help="test the wrapper installed there; build none")
    parser.addoption("--open-first", action="append", default=[], help="a library that it needs")


def pytest_configure():
    """No test reaches PyTorch's site or a licence's, and no fixture that outlives a test."""
    os.environ["TORCHART_MIRROR"] = f"http://127.0.0.1:{closed_port()}"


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
