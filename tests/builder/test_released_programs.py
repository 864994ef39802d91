"""What programs for earlier releases rely on: C symbols and the keys of the JSON output."""

import ctypes
import shutil

from support.cli import torchart
from support.libtorch import SHARED_CACHE, wheel
from support.released import exported_by, lost_keys


def test_every_symbol_is_still_exported(client):
    library, released = ctypes.CDLL(str(client.path)), exported_by(client.api)
    assert len(released) > 4000
    assert [name for name in released if not hasattr(library, name)] == []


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
