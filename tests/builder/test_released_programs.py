"""What programs for earlier releases rely on. tests/julia runs the manual's Julia."""

import shutil
import sys
from pathlib import Path

from support.cli import torchart
from support.libtorch import SHARED_CACHE, wheel
from support.released import THIRD, lost_keys
from support.tools import run


def test_the_manuals_python_still_builds(tiny):
    Path("torchart.yaml").write_text("libtorch: libtorch.zip\nwrapper: mine\n")
    tarball, version, *warning = run(sys.executable, THIRD / "manual-python.txt").split()
    assert (Path(tarball).is_file(), version, warning[0]) == (True, "2.13.0", "warning:")


def test_the_json_keeps_its_keys(pair):
    shutil.copy(pair.folder / "Artifacts.toml", ".")
    commands = {
        "audit": [pair.done.json["base"]["tarball"]],
        "verify": [],
        "jll": ["--out", "Torch_jll"],
        "bindings": ["--out", "LibTorchCApi"],
        "generate": ["--out", "gen", "--libtorch", wheel()],
    }
    for command, arguments in commands.items():
        done = torchart(command, *arguments, "--json", TORCHART_CACHE_DIR=SHARED_CACHE)
        assert lost_keys(command, done.json) == set(), command
    assert lost_keys("build", pair.done.json) == set()
