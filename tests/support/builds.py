"""Real builds that several tests look at."""

import json
import os
from dataclasses import asdict
from pathlib import Path

from support.cli import Done, torchart
from support.libtorch import SHARED_CACHE
from support.tools import made_once, require, run

HEADER = "# What a user has written here.\n# It has to stay.\n"


class Build:
    """One `torchart build`, made once for all test processes, and its tarball unpacked."""

    def __init__(self, tmp_path_factory, name, *arguments, **environment):
        def make(folder):
            folder.mkdir()
            (folder / "Artifacts.toml").write_text(HEADER)
            environment.update(
                TORCHART_CACHE_DIR=SHARED_CACHE, no_proxy="127.0.0.1", CCACHE_DISABLE=1
            )
            done = torchart("build", *arguments, "--json", cwd=folder, **environment)
            (folder / "done.json").write_text(json.dumps(asdict(done)))
            (folder / "unpacked").mkdir()
            run("tar", "-xf", done.json["tarball"], "-C", folder / "unpacked")

        require("c++")
        own = tmp_path_factory.getbasetemp()
        shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
        self.folder = made_once(shared / name, make)
        self.done = Done(**json.loads((self.folder / "done.json").read_text()))
        self.tarball, self.prefix = Path(self.done.json["tarball"]), self.folder / "unpacked"
