"""The libraries that an artifact need not ship. Their names tell the operating systems apart."""

import re

from torchart.binary.macho import SYSTEM_FOLDERS

# glibc and GCC's C++ runtime, which every Julia process has loaded already.
_OF_LINUX = r"(ld-linux[\w-]*|lib(c|m|mvec|dl|rt|pthread|util|resolv|gcc_s|stdc\+\+))\.so\.\d+"
_OF_WINDOWS = (
    r"((api|ext)-ms-win-[\w-]+|advapi32|bcrypt|cfgmgr32|crypt32|dbghelp|gdi32|imagehlp|iphlpapi"
    r"|kernel32|msvcrt|mswsock|ntdll|ole32|oleaut32|powrprof|psapi|rpcrt4|setupapi|shell32|shlwapi"
    r"|ucrtbase|user32|userenv|version|winmm|wintrust|ws2_32)\.dll"
)
_SYSTEM_LIBRARY = re.compile(f"{_OF_LINUX}|{_OF_WINDOWS}")
# zlib, which Julia brings, and Microsoft's Visual C++ Redistributable.
_LEFT_TO_HOST = re.compile(r"libz\.so\.\d+|(vcruntime|msvcp|vcomp|concrt)140\w*\.dll")


def is_system_library(name: str) -> bool:
    return name.startswith(SYSTEM_FOLDERS) or _SYSTEM_LIBRARY.fullmatch(name) is not None


def is_left_to_host(name: str) -> bool:
    """Most machines have it, but not all, so the manifest names it."""
    return _LEFT_TO_HOST.fullmatch(name) is not None
