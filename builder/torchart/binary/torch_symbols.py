"""What a library's symbols say of the libtorch that it was built for."""

import re

from pydemumble import demangle

from torchart.binary.linkage import Symbols

TORCH_SYMBOL = re.compile(r"_Z(?:T[VIS])?NK?(?:3c10|2at|5torch|6caffe2)")
PYTHON_SYMBOL = re.compile(r"_?Py")


def string_abi_of(symbols: Symbols) -> str | None:
    """Only PyTorch's own names count: a library may use either kind of string within itself."""
    names = [*symbols.imported, *symbols.exported]
    if any("cxx11" in name and TORCH_SYMBOL.match(name) for name in names):
        return "cxx11"
    candidates = (name for name in names if "Ss" in name and TORCH_SYMBOL.match(name))
    return "cxx03" if any("std::string" in demangle(name) for name in candidates) else None
