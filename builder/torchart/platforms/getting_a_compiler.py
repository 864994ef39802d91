"""The one command that installs a C++ compiler on this system."""

import platform
import sys
from contextlib import suppress

_BY_SYSTEM = {
    "darwin": "xcode-select --install",
    "win32": "winget install Microsoft.VisualStudio.2022.BuildTools --override "
    '"--passive --wait --add Microsoft.VisualStudio.Workload.VCTools --includeRecommended"',
}
# By the ID or ID_LIKE of os-release.
_BY_DISTRIBUTION = {
    "debian": "sudo apt install g++",
    "ubuntu": "sudo apt install g++",
    "fedora": "sudo dnf install gcc-c++",
    "rhel": "sudo dnf install gcc-c++",
    "suse": "sudo zypper install gcc-c++",
    "arch": "sudo pacman -S gcc",
    "gentoo": "sudo emerge sys-devel/gcc",
    "nixos": "nix-shell -p gcc",
}
_ANYWHERE = "conda install -c conda-forge cxx-compiler"


def install_command() -> str:
    families: list[str] = []
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        families = f"{release['ID']} {release.get('ID_LIKE', '')}".split()
    known = (_BY_DISTRIBUTION[each] for each in families if each in _BY_DISTRIBUTION)
    return _BY_SYSTEM.get(sys.platform) or next(known, _ANYWHERE)
