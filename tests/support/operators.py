"""Operators to add: a folder of sources, and conda-forge's torchvision."""

import re
from pathlib import Path

from support.tools import REPOSITORY, conda_environment


def guides_sources(folder="my_operators"):
    """The C++ that the guide shows."""
    guide = (REPOSITORY / "docs/guides/add-operators.md").read_text()
    Path(folder).mkdir(parents=True)
    Path(folder, "blend.cpp").write_text(re.search(r"(?s)```cpp\n(.*?)```", guide)[1])
    Path(folder, "LICENSE").write_text("my terms")
    return Path(folder).absolute()


def torchvision():
    """Its folder, in an environment that has only the libraries that it needs beside it."""
    libraries = ("libstdcxx", "libgcc", "libpng", "libjpeg-turbo", "libwebp-base", "giflib")
    packages = ("torchvision=0.28=cpu_py311*", *libraries, "libzlib", "--no-deps")
    return conda_environment("torchvision", *packages) / "lib/python3.11/site-packages/torchvision"
