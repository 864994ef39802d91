"""Real libtorch from pip, in each of the forms that torchart takes."""

import os
import shutil
import sys
import zipfile
from functools import cache
from pathlib import Path
from unittest import mock

from support.tools import TOOLS, missing, run
from torchart.cache import Cache
from torchart.context import Context
from torchart.errors import DownloadError
from torchart.libtorch.request import Request
from torchart.libtorch.sources import fetch

ZIP_PATH = "/cpu/libtorch-shared-with-deps-2.13.0%2Bcpu.zip"
TRIPLE = "x86_64-linux-gnu-cxx11"
SHARED_CACHE = TOOLS / "cache"


@cache
def wheel(version="2.13.0", variant="cpu", triple=TRIPLE):
    request = Request.parse(triple, version, variant, source="wheel")
    # With no mirror, pip may add PyTorch's wheel index where its own lack the CPU build.
    with mock.patch.dict(os.environ, TORCHART_MIRROR=""):
        try:
            return fetch(request, Context(Cache(SHARED_CACHE))).path
        except DownloadError as error:
            return missing(error.message)


@cache
def official_zip():
    """The wheel repacked as PyTorch repacks it: no Python, no licence, no folder entries."""
    path = TOOLS / f"{wheel().parent.name}.zip"
    if not path.exists():
        draft = path.with_suffix(".new")
        with (
            zipfile.ZipFile(wheel()) as source,
            zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
        ):
            for name in source.namelist():
                is_kept = name.startswith(("torch/lib/", "torch/include/", "torch/share/"))
                if is_kept and not name.endswith(("/", "libtorch_python.so")):
                    with source.open(name) as member, target.open(f"lib{name}", "w") as copy:
                        shutil.copyfileobj(member, copy, 1 << 20)
            target.writestr("libtorch/build-version", "2.13.0+cpu\n")
        draft.replace(path)
    return path


@cache
def pytorch_site():
    """A site-packages with PyTorch, kept out of torchart's own environment."""
    site = TOOLS / f"pytorch-{sys.implementation.cache_tag}"
    if not (site / ".complete").exists():
        shutil.rmtree(site, ignore_errors=True)
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", site]
        run(*pip, "--find-links", wheel().parent, "torch==2.13.0+cpu", "expecttest")
        (site / ".complete").touch()
    return site


def run_pytorch(script, *arguments):
    path = os.pathsep.join([str(pytorch_site()), str(Path(__file__).parents[1])])
    # Its own libtorch, whatever the caller has been made to load.
    inherited = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    return run(sys.executable, script, *arguments, env=inherited | {"PYTHONPATH": path})
