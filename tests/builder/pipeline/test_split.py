"""`build --split` on real libtorch, and the commands that have to understand the pair."""

import shutil
from pathlib import Path

from support.artifacts import bind_artifact, loadable_pair
from support.cli import torchart
from support.tools import julia
from torchart.core.files import files_below

NAME = "{}.v2.13.0.x86_64-linux-gnu-cxx11-cuda+none.tar.gz"


def test_torch_is_as_without_it_and_torchcapi_has_only_its_wrapper(pair, build):
    base = pair.done.json["base"]
    assert (base["name"], base["sha256"], base["cached"]) == (
        "Torch",
        build.done.json["sha256"],
        True,
    )
    assert pair.done.json["size"] < 5e6
    folders = ("share/licenses/TorchCAPI/", "share/torchart/LibTorchCApi/")
    names = [path.relative_to(pair.prefix).as_posix() for path in files_below(pair.prefix)]
    assert [name for name in names if not name.startswith(folders)] == [
        "include/torch_c_api.h",
        "lib/libtorch_c_api.so",
        "share/julia/LibTorchCApi.jl",
        "share/torchart/manifest.json",
    ]


def test_verify_computes_with_the_wrapper_on_torchs_libtorch(pair):
    done = torchart("verify", "--julia", "--json", cwd=pair.folder, JULIA=julia("1.6"))
    assert [
        (entry["name"], entry["julia"].split(" and ")[1]) for entry in done.json["entries"]
    ] == [
        ("Torch", "multiplied two matrices"),
        ("TorchCAPI", "multiplied two matrices"),
    ]


def test_audit_takes_the_libtorch_that_lies_beside_it(pair):
    together = torchart("audit", pair.tarball, "--load", "--json").json
    assert (together["load_test"], "lib/libtorch_cpu.so" in together["libraries"]) == ("run", True)
    alone = torchart("audit", shutil.copy(pair.tarball, "."), "--json").json
    (note,) = (finding for finding in alone["findings"] if finding["code"] == "base-absent")
    assert NAME.format("Torch").removesuffix(".tar.gz") in note["cause"]


def test_audit_finds_a_libtorch_that_does_not_fit(pair, context):
    bind_artifact(context, **loadable_pair()[0])
    done = torchart("audit", shutil.copy(pair.tarball, Path("artifacts")), "--json", expect=1)
    assert "symbol-undefined" in {finding["code"] for finding in done.json["findings"]}
