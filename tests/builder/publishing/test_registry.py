"""A team's registry, with real Pkg, local git repositories and tarballs on loopback."""

import json
from pathlib import Path

import pytest
import tomlkit

from support.artifacts import bind_artifact, loadable_pair
from support.cli import torchart
from support.julia import Julia, commit_all, on_each_julia
from torchart.julia_packages.compat import registry_ranges
from torchart.julia_packages.jll import jll_uuid

BINDINGS = "which() = unsafe_string(ccall((:which, _library), Cstring, ()))"


def write_general(depot):
    """As General has the two packages: old versions, and ranges that are open to ours too."""
    folder = depot / "registries/General"
    Path("registered").mkdir()
    rows, elsewhere = {}, commit_all("registered")
    for name, version in (("Torch_jll", "1.10.2+1"), ("TorchCAPI_jll", "0.2.0+0")):
        rows[jll_uuid(name)] = {"name": name, "path": name}
        is_wrapper = name == "TorchCAPI_jll"
        files = {
            "Package": {"name": name, "uuid": jll_uuid(name), "repo": str(elsewhere)},
            "Versions": {version: {"git-tree-sha1": "1" * 40}},
            "Deps": {"0": {"Torch_jll": jll_uuid("Torch_jll")}} if is_wrapper else {},
            "Compat": {"0": {"Torch_jll": "1.10.2-1"}} if is_wrapper else {},
        }
        (folder / name).mkdir(parents=True)
        for stem, table in files.items():
            (folder / name / f"{stem}.toml").write_text(tomlkit.dumps(table))
    index = {"name": "General", "uuid": "23338594-aafe-5451-b93e-139f81909106", "repo": ""}
    (folder / "Registry.toml").write_text(tomlkit.dumps(index | {"packages": rows}))


@on_each_julia("1.10")
@pytest.mark.sweep
def test_a_colleague_adds_the_registry_and_then_the_package(context, server, series):
    for release in ("2.7.1", "2.13.0"):
        for half in loadable_pair(version=release):
            bind_artifact(context, url_base=server.url, bindings=BINDINGS, **half)
        server.add_folder("artifacts")
        # One package is a repository, and the other a folder of one.
        torchart("jll", "--out", "Torch_jll")
        torchart("jll", "--out", "team/TorchCAPI_jll")
        torchart("bindings", "--out", "team/LibTorchCApi")
        for repository in ("Torch_jll", "team"):
            commit_all(repository)
        packages = ("Torch_jll", "team/TorchCAPI_jll", "team/LibTorchCApi")
        done = torchart("register", *packages, "--registry", "Team")
        assert "warning" not in done.err

    julia = Julia(series)
    write_general(julia.depot)
    which = "using LibTorchCApi; print(LibTorchCApi.which())"
    julia.pkg(
        'Pkg.Registry.add(RegistrySpec(url=ARGS[1])); Pkg.add("LibTorchCApi")',
        Path("Team").absolute(),
    )
    server.requests.clear()
    assert julia.run(which).stdout == "cpu on 2.13.0+cpu"
    assert server.requests == []
    # Each release of the bindings brings exactly its own wrapper, and that its own libtorch.
    julia.pkg('Pkg.add(name="LibTorchCApi", version="0.1")', project="older")
    assert 'version = "2.7.1+0"' in Path("older/Manifest.toml").read_text()


def test_bounds_are_translated_as_pkg_reads_them():
    numbers = ["0", "1", "0.0", "0.2", "1.6", "0.0.3", "0.2.3", "1.2.3", "2.0.0"]
    bounds = [f"{sign}{n}" for n in numbers for sign in ("", "^", "~", "=", ">= ", "\u2265")]
    bounds += [
        "<1",
        "< 0.2",
        "<1.2.3",
        "<2.0.0",
        "1.2 - 2",
        "0.2.3 - 1.6.0",
        "< 0.0.1, 1",
        "0.4, 0.5",
    ]
    rows = ",".join(
        f"{json.dumps(bound, ensure_ascii=False)} => {json.dumps(registry_ranges(bound))}"
        for bound in bounds
    )
    script = f"""
        versions = [VersionNumber(a, b, c) for a in 0:3, b in 0:7, c in 0:4]
        for (bound, ranges) in [{rows}]
            theirs, ours = Pkg.Types.semver_spec(bound), Pkg.Types.VersionSpec(ranges)
            all(v -> (v in theirs) == (v in ours), versions) || println(bound)
        end"""
    assert Julia("1.10").pkg(script).stdout == ""
