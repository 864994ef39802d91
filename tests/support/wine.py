"""torchart on a real Windows Python, under Wine."""

import os
import subprocess
import sys
from pathlib import Path

import tomlkit

from support.cli import torchart
from support.tools import REPOSITORY, TOOLS, conda_environment, made_once, require, run

MINGW, USER = "x86_64-w64-mingw32-g++-posix", "Zoë Müller"
# Extensions that are written in Rust want this, and Wine 8 lacks it.
_RANDOM_BYTES = """#include <windows.h>
    extern "C" BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
    extern "C" __declspec(dllexport) BOOL ProcessPrng(PBYTE to, SIZE_T size) {
      return SystemFunction036(to, size);
    }"""


def on_windows(path):
    return "Z:" + str(Path(path).absolute()).replace("/", "\\")


def _install_dependencies(site):
    project = tomlkit.parse((REPOSITORY / "pyproject.toml").read_text())["project"]
    pip = (sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", site)
    platform = ("--platform=win_amd64", "--python-version=3.11", "--only-binary=:all:")
    # pip reads markers as on this system, so it would leave colorama out.
    run(
        *pip,
        *platform,
        "-c",
        REPOSITORY / "requirements.lock",
        *project["dependencies"],
        "colorama",
    )


class Wine:
    """A Windows 10 of its own, whose user has an accent in her name."""

    def __init__(self, prefix):
        # Python 3.12 crashes Wine 8.
        home = conda_environment("python-win-64", "python=3.11", "--platform", "win-64")
        site = made_once(TOOLS / "site-win-64", _install_dependencies)
        self.prefix, self.python = prefix, (require("wine"), home / "python.exe")
        self.variables = {
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": "-all",
            # Or Wine would offer to download .NET and a browser.
            "WINEDLLOVERRIDES": "mscoree=;mshtml=",
            "WINEPATH": f"{on_windows(home)};{on_windows(home / 'Library/bin')}",
            "PYTHONPATH": f"{on_windows(REPOSITORY / 'builder')};{on_windows(site)}",
            "PYTHONPYCACHEPREFIX": on_windows(prefix / "bytecode"),
            "PYTHONIOENCODING": "utf-8",
            "USER": USER,
            "LC_ALL": "C.UTF-8",
        }
        self.run("winecfg", "/v", "win10")
        stub = prefix / "drive_c/windows/system32/bcryptprimitives.dll"
        if not stub.exists():
            run(require(MINGW), "-shared", "-static", "-xc++", "-", "-o", stub, input=_RANDOM_BYTES)

    def run(self, *command):
        return run("wine", *command, env=os.environ | self.variables)

    def torchart(self, *arguments, **options):
        """With the default cache."""
        command = (*self.python, "-m", "torchart")
        return torchart(
            *arguments, command=command, TORCHART_CACHE_DIR=None, **self.variables, **options
        )

    def stop(self):
        subprocess.run(["wineserver", "-k"], env=os.environ | self.variables, check=False)

    def path_of(self, windows_path):
        drive, _, rest = windows_path.partition("\\")
        return self.prefix / "dosdevices" / drive.lower() / rest.replace("\\", "/")
