"""Builds the stand-in for a GPU. second_device.cpp describes it."""

from hashlib import sha256
from pathlib import Path

import yaml

from support.libtorch import pytorch_site
from support.tools import TOOLS, made_once, require, run

LIKE_CUDA, LIKE_APPLES = "second:1", "second:2"
SOURCE = Path(__file__).with_suffix(".cpp")


def apples_kernels():
    """The operators for which PyTorch's own table has a kernel for mps."""
    table = pytorch_site() / "torchgen/packaged/ATen/native/native_functions.yaml"
    entries = yaml.load(table.read_text(), yaml.CSafeLoader)
    named = {entry["func"].partition("(")[0]: entry for entry in entries}

    def has_kernel(entry):
        keys = ", ".join(entry.get("dispatch", ())).split(", ")
        delegate = entry.get("structured_delegate")
        return "MPS" in keys or (delegate is not None and has_kernel(named[delegate]))

    return [f"aten::{name}" for name, entry in named.items() if has_kernel(entry)]


def second_device():
    """The variables with which the Julia tests find it."""

    def build(folder):
        folder.mkdir()
        torch = pytorch_site() / "torch"
        flags = ("-std=c++20", "-shared", "-fPIC", "-DAT_PER_OPERATOR_HEADERS")
        flags += (f"-isystem{torch}/include", f"-L{torch}/lib", "-ltorch_cpu", "-lc10")
        run(require("c++"), SOURCE, "-o", folder / "libsecond.so", *flags)
        (folder / "kernels.txt").write_text("\n".join(apples_kernels()))

    digest = sha256(SOURCE.read_bytes() + Path(__file__).read_bytes()).hexdigest()
    folder = made_once(TOOLS / "libraries" / digest, build)
    return {
        "SECOND_DEVICE": str(folder / "libsecond.so"),
        "SECOND_DEVICE_KERNELS": str(folder / "kernels.txt"),
    }
