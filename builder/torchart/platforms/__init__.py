"""All that differs between operating systems, behind one interface."""

from torchart.core.triple import Triple
from torchart.platforms.base import System
from torchart.platforms.linux import Linux
from torchart.platforms.macos import MacOS
from torchart.platforms.windows import Windows

_SYSTEMS = {"linux": Linux(), "macos": MacOS(), "windows": Windows()}


def is_known(triple: Triple) -> bool:
    return triple.os in _SYSTEMS


def system_of(triple: Triple) -> System:
    return _SYSTEMS[triple.os]
