"""Real libtorch from pip, in each of the forms that torchart takes."""

import os
import shutil
import sys
import zipfile
from functools import cache
from pathlib import Path
from unittest import mock

from support.tools import TOOLS, made_once, missing, run
from torchart.core.errors import DownloadError
from torchart.host.cache import Cache
from torchart.host.context import Context
from torchart.host.pip import WheelQuery, fetch_wheel
from torchart.libraries.nvidia.wheels import RequiredWheels
from torchart.libtorch.catalogue import load_catalogue
from torchart.libtorch.fetch import fetch, fetch_step
from torchart.libtorch.probe import probe_step
from torchart.libtorch.request import Request

ZIP_PATH = "/cpu/libtorch-shared-with-deps-2.13.0%2Bcpu.zip"
TRIPLE = "x86_64-linux-gnu-cxx11"
SHARED_CACHE = TOOLS / "cache"


def obtain(request, context):
    return probe_step(request, fetch_step(request, context), context)


@cache
def wheel(version="2.13.0", variant="cpu", triple=TRIPLE):
    request = Request.parse(triple, version, variant, source="wheel")
    # With no mirror, pip may add PyTorch's wheel index where its own lack the CPU build.
    with mock.patch.dict(os.environ, TORCHART_MIRROR=""):
        try:
            return fetch(request, Context(Cache(SHARED_CACHE))).path
        except DownloadError as error:
            return missing(error.message)


def nvidia_wheels():
    """Those of torch 2.14.1+cu130, through the cache that all tests share."""
    context, release = Context(Cache(SHARED_CACHE)), Request.parse(TRIPLE, "2.14.1", "cu130")
    wheel("2.14.1", "cu130")
    return RequiredWheels(release.version, release.variant, release.triple, context)


@cache
def official_zip():
    """The wheel repacked as PyTorch repacks it: no Python, no licence, no folder entries."""

    def repack(folder):
        folder.mkdir()
        with (
            zipfile.ZipFile(wheel()) as source,
            zipfile.ZipFile(folder / "libtorch.zip", "w", zipfile.ZIP_DEFLATED, True, 1) as target,
        ):
            for name in source.namelist():
                is_kept = name.startswith(("torch/lib/", "torch/include/", "torch/share/"))
                if is_kept and not name.endswith(("/", "libtorch_python.so")):
                    with source.open(name) as member, target.open(f"lib{name}", "w") as copy:
                        shutil.copyfileobj(member, copy, 1 << 20)
            target.writestr("libtorch/build-version", "2.13.0+cpu\n")

    return made_once(TOOLS / f"zip-{wheel().parent.name}", repack) / "libtorch.zip"


@cache
def pytorch_site():
    """A site-packages with PyTorch, kept out of torchart's own environment."""

    def install(site):
        python = f"{sys.version_info.major}.{sys.version_info.minor}"
        release = Request.parse(TRIPLE).release()
        index = load_catalogue().wheel_index.format(variant="cpu")
        query = WheelQuery(("torch===2.13.0+cpu",), release.platform.wheel_tags, (python,), index)
        own = fetch_wheel(query, Context(Cache(TOOLS / f"cache-{python}"))).path
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", site]
        run(*pip, own, "expecttest")
        shutil.rmtree(TOOLS / f"cache-{python}")

    return made_once(TOOLS / f"pytorch-{sys.implementation.cache_tag}", install)


def run_pytorch(script, *arguments, more_path=()):
    path = os.pathsep.join(map(str, [pytorch_site(), Path(__file__).parents[1], *more_path]))
    # Its own libtorch, whatever the caller has been made to load.
    inherited = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    return run(sys.executable, script, *arguments, env=inherited | {"PYTHONPATH": path})
