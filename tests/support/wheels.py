"""Other projects' wheels, for any of the three systems."""

import sys

from support.tools import TOOLS, made_once, run

TAGS = {
    "linux": ["manylinux_2_28_x86_64", "manylinux_2_27_x86_64", "manylinux2014_x86_64"],
    "arm": ["manylinux_2_28_aarch64", "manylinux_2_27_aarch64", "manylinux2014_aarch64"],
    "macos": ["macosx_14_0_arm64"],
    "windows": ["win_amd64"],
}


def download(requirement, system):
    def make(folder):
        tags = [word for tag in TAGS[system] for word in ("--platform", tag)]
        wanted = ("--no-deps", "--only-binary=:all:", "--python-version=3.11", *tags, requirement)
        run(sys.executable, "-m", "pip", "download", "--quiet", "--dest", folder, *wanted)

    return next(made_once(TOOLS / "wheels" / f"{requirement}-{system}", make).glob("*.whl"))
