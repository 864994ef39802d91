"""A stand-in for Julia's General registry."""

from pathlib import Path

import tomlkit

from support.artifacts import TINY_BINDINGS
from support.julia import commit_all
from torchart.julia_packages.jll_project import jll_uuid
from torchart.wrapper.interface import load_interface


def write_general(depot):
    """General has old versions of our packages, with open ranges, and later gets a team's too."""
    folder = depot / "registries/General"
    Path("registered").mkdir()
    rows, elsewhere = {}, commit_all("registered")
    packages = {
        "Torch_jll": (jll_uuid("Torch_jll"), "1.10.2+1", "2.13.0+0", "2.13.0+1"),
        "TorchCAPI_jll": (jll_uuid("TorchCAPI_jll"), "0.2.0+0", "0.2.21300+0"),
        "LibTorchCApi": (load_interface("torch_c_api").bindings_uuid, "0.1.0"),
    }
    weak = tomlkit.parse(TINY_BINDINGS["Project.toml"])["weakdeps"]
    packages |= {name: (uuid, "1.11.1") for name, uuid in weak.items()}
    for name, (uuid, *versions) in packages.items():
        rows[uuid] = {"name": name, "path": name}
        is_wrapper = name == "TorchCAPI_jll"
        files = {
            "Package": {"name": name, "uuid": uuid, "repo": str(elsewhere)},
            "Versions": {version: {"git-tree-sha1": "1" * 40} for version in versions},
            "Deps": {"0": {"Torch_jll": jll_uuid("Torch_jll")}} if is_wrapper else {},
            "Compat": {"0": {"Torch_jll": "1.10.2-2"}} if is_wrapper else {},
        }
        (folder / name).mkdir(parents=True)
        for stem, table in files.items():
            (folder / name / f"{stem}.toml").write_text(tomlkit.dumps(table))
    index = {"name": "General", "uuid": "23338594-aafe-5451-b93e-139f81909106", "repo": ""}
    (folder / "Registry.toml").write_text(tomlkit.dumps(index | {"packages": rows}))
