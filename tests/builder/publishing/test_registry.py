"""A team's registry, with real Pkg, local git repositories and tarballs on loopback."""

import json
from pathlib import Path

import pytest

from support.artifacts import TINY_BINDINGS, bind_artifact, loadable_pair
from support.cli import torchart
from support.general import write_general
from support.julia import SERIES, Julia, commit_all
from torchart.julia_packages.compat import registry_ranges


@pytest.mark.parametrize("series", SERIES)
def test_a_colleague_adds_the_registry_and_then_the_package(context, server, series):
    for release in ("2.7.1", "2.13.0"):
        for half in loadable_pair(version=release):
            bind_artifact(context, url_base=server.url, bindings=TINY_BINDINGS, **half)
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
    assert 'Functors = ["0.4' in Path("Team/L/LibTorchCApi/WeakCompat.toml").read_text()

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
    assert 'version = "2.7.1+1000"' in Path("older/Manifest.toml").read_text()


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
