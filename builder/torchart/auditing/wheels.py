"""What a wheel may count on finding outside itself."""

import re
from collections.abc import Collection
from email.parser import HeaderParser
from pathlib import Path

from torchart.core.files import read_text
from torchart.libraries.nvidia.rules import is_nvidias

METADATA = re.compile(r"[^/]+\.dist-info/METADATA")

# What the manylinux tags promise, beyond the libraries that every machine has.
_OF_MANYLINUX = re.compile(
    r"lib(X11|Xext|Xrender|ICE|SM|GL|(glib|gobject|gthread)-2\.0|nsl|expat|atomic)\.so\.\d+"
)
# The libraries of distributions that are not named after them.
_BROUGHT_BY = {
    "torch": r"(lib)?(c10|torch|caffe2|shm|gomp|omp|iomp5)",
    "intel-openmp": r"libiomp5",
    "mkl": r"libiomp5",
}


def requirements_in(metadata: Path) -> frozenset[str]:
    lines = HeaderParser().parsestr(read_text(metadata)).get_all("Requires-Dist", [])
    return frozenset(re.split(r"[^\w.-]", line.strip())[0].lower() for line in lines)


def is_expected_outside(library: str, requirements: Collection[str]) -> bool:
    """Tell whether Python, the system or another wheel is to supply a library."""
    stem = re.split(r"[-_.\d]", library.lower().removeprefix("lib"))[0]
    return bool(
        is_nvidias(library)
        or stem == "python"
        or _OF_MANYLINUX.fullmatch(library)
        or any(stem == re.split(r"[-_.\d]", name.removeprefix("lib"))[0] for name in requirements)
        or any(re.match(_BROUGHT_BY[name], library) for name in _BROUGHT_BY if name in requirements)
    )
