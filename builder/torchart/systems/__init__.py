"""All that differs between operating systems, behind one interface."""

from torchart.systems.base import System
from torchart.systems.linux import Linux
from torchart.systems.macos import MacOS
from torchart.systems.windows import Windows
from torchart.triples import Triple

_SYSTEMS = {"linux": Linux(), "macos": MacOS(), "windows": Windows()}


def system_of(triple: Triple) -> System:
    return _SYSTEMS[triple.os]
