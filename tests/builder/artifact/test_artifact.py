"""What the main job leaves behind, read with other people's tools."""

import hashlib
import json
import os
import re
import tarfile

import pytest
import tomlkit

from support.builds import HEADER
from support.cli import torchart
from support.libtorch import official_zip
from support.tools import julia, reference_table, require, run, run_julia

NAME = "Torch.v2.13.0.x86_64-linux-gnu-cxx11-cuda+none.tar.gz"


def dynamic_entries(library, tag):
    return re.findall(rf"\({tag}\).*\[(.*)\]", run(require("readelf"), "-d", library))


def test_tarball_holds_only_what_is_needed(build):
    assert build.tarball == build.folder / "artifacts" / NAME
    assert [path.name for path in build.tarball.parent.iterdir()] == [NAME]
    with tarfile.open(build.tarball) as archive:
        members = archive.getmembers()
    folders = ("share/torchart/LibDoeyeCaml/", "share/licenses/Torch/")
    modes = {member.name: member.mode for member in members}
    assert {modes.pop(name) for name in list(modes) if name.startswith(folders)} == {0o644}
    assert modes == {
        "include/doeye_caml.h": 0o644,
        "lib/libc10.so": 0o755,
        "lib/libdoeye_caml.so": 0o755,
        "lib/libgomp.so.1": 0o755,
        "lib/libtorch.so": 0o755,
        "lib/libtorch_cpu.so": 0o755,
        "share/julia/LibDoeyeCaml.jl": 0o644,
        "share/torchart/manifest.json": 0o644,
    }
    assert {(member.mtime, member.uid, member.uname) for member in members} == {(0, 0, "")}


def test_entry_is_bound_below_the_header(build):
    text = (build.folder / "Artifacts.toml").read_text()
    assert text.startswith(HEADER)
    (entry,) = tomlkit.parse(text).unwrap()["Torch"]
    (stanza,) = entry.pop("download")
    assert entry == {
        "arch": "x86_64",
        "os": "linux",
        "libc": "glibc",
        "cxxstring_abi": "cxx11",
        "cuda": "none",
        "lazy": True,
        "git-tree-sha1": build.done.json["git_tree_sha1"],
    }
    assert stanza["sha256"] == hashlib.sha256(build.tarball.read_bytes()).hexdigest()
    assert stanza["url"] == f"{build.tarball.parent.as_uri()}/{NAME}"


def test_manifest_says_how_it_was_made(build):
    manifest = json.loads((build.prefix / "share/torchart/manifest.json").read_text())
    assert manifest == build.done.json["manifest"]
    assert manifest["format"] == 1
    assert manifest["source"] == {
        "kind": "zip",
        "name": "libtorch-shared-with-deps-2.13.0+cpu.zip",
        "sha256": hashlib.sha256(official_zip().read_bytes()).hexdigest(),
        "url": None,
    }
    in_order = [library["name"] for library in manifest["libraries"]]
    assert in_order[-3:] == ["libtorch_cpu.so", "libtorch.so", "libdoeye_caml.so"]
    required = run(require("readelf"), "-V", *(build.prefix / "lib").iterdir())
    for key, family in (("glibc", "GLIBC"), ("glibcxx", "GLIBCXX")):
        found = re.findall(rf"Name: {family}_([\d.]+)", required)
        assert manifest["floors"][key] == max(found, key=lambda v: [*map(int, v.split("."))])


def test_a_zip_with_no_licence_gets_those_of_all_that_it_holds(build):
    licenses = build.prefix / "share/licenses/Torch"
    assert "From PyTorch" in (licenses / "LICENSE").read_text()
    assert "Intel Simplified" in (licenses / "components/mkl/LICENSE.txt").read_text()
    assert "Intel oneMKL, in libtorch itself" in (licenses / "CONTENTS").read_text()
    assert "warning" not in build.done.err


def test_wrapper_is_linked_as_julia_needs_it(doeye):
    assert dynamic_entries(doeye.path, "SONAME") == ["libdoeye_caml.so"]
    assert dynamic_entries(doeye.path, "R(?:UN)?PATH") == ["$ORIGIN"]
    needed = dynamic_entries(doeye.path, "NEEDED")
    assert needed[:3] == ["libtorch.so", "libtorch_cpu.so", "libc10.so"]
    assert not [name for name in needed if re.search("cu|nv", name)]
    resolution = run(require("ldd"), "-r", doeye.path)
    assert "undefined symbol" not in resolution
    assert "not found" not in resolution


def test_libraries_are_stripped(build):
    for library in (build.prefix / "lib").iterdir():
        assert ".symtab" not in run(require("readelf"), "-S", library)


def test_only_the_header_is_exported(client):
    exported = run(require("nm"), "-D", "--defined-only", "--format=just-symbols", client.path)
    assert set(exported.split()) == {"myerr", *client.prototypes}


def test_header_has_the_reference_signatures(client):
    spelled = {"int64_t": "int64", "int64_t*": "int64*", "torchart_parameter_callback": "callback"}
    c_types = {
        **dict.fromkeys(("tensor", "optional_tensor"), "tensor"),
        **dict.fromkeys(("bool", "dtype", "device"), "int"),
        **dict.fromkeys(("tensor_list", "optional_tensor_list"), "tensor* int"),
        **{"scalar": "scalar", "int": "int64", "double": "double", "string": "char*"},
        **{"int_list": "int64* int", "options": "int int"},
    }
    runtime = reference_table(f"abi/{client.api}-runtime.tsv")
    expected = {row["symbol"]: row["parameter_types"] for row in runtime}
    for row in reference_table(f"abi/{client.api}-operators.tsv"):
        kinds = [parameter.split(":")[1] for parameter in row["parameters"].split()]
        expected[row["symbol"]] = " ".join(["tensor*", *(c_types[kind] for kind in kinds)])
    declared = {
        symbol: " ".join(spelled.get(c_type, c_type) for c_type, _ in parameters)
        for symbol, parameters in client.prototypes.items()
        if not symbol.startswith(("torchart_", "aten_"))
    }
    assert declared == expected


def test_a_plain_c_program_links_and_sees_errors(client, tmp_path):
    (tmp_path / "main.c").write_text(f"""
        #include <stdio.h>
        #include "{client.api}.h"
        int main(void) {{
            int rank, status = at_dim(&rank, 0);
            printf("%d %s", status, myerr);
            return 0;
        }}""")
    flags = ["-std=c89", "-pedantic", "-Wall", "-Werror", f"-I{client.prefix}/include"]
    run(require("cc"), *flags, "main.c", client.path, f"-Wl,-rpath,{client.path.parent}")
    assert run(tmp_path / "a.out") == "1 at_dim: self is null"


def test_julia_installs_the_entry_and_calls_it_by_its_bare_name(build, tmp_path):
    script = """
        using Pkg, Libdl
        folder = Pkg.Artifacts.ensure_artifact_installed("Torch", ARGS[1]; quiet_download=true)
        println(folder)
        println(bytes2hex(Pkg.GitTools.tree_hash(folder)))
        dlopen(joinpath(folder, "lib", "libdoeye_caml.so"))
        println(ccall((:at_dim, :libdoeye_caml), Cint, (Ref{Cint}, Ptr{Cvoid}), 0, C_NULL))
        println(unsafe_string(unsafe_load(cglobal((:myerr, :libdoeye_caml), Cstring))))
    """
    output = run_julia(julia(), tmp_path / "depot", "-e", script, build.folder / "Artifacts.toml")
    folder, tree_hash, status, message = output.splitlines()
    assert folder.startswith(str(tmp_path / "depot") + os.sep)
    assert tree_hash == build.done.json["git_tree_sha1"]
    assert (status, message) == ("1", "at_dim: self is null")


@pytest.mark.parametrize(
    "series", [*(pytest.param(old, marks=pytest.mark.sweep) for old in ("1.6", "1.10")), "1.12"]
)
def test_verify_multiplies_matrices_in_julia(build, series):
    done = torchart("verify", "--julia", "--json", cwd=build.folder, JULIA=julia(series))
    (entry,) = done.json["entries"]
    assert re.fullmatch(rf"Julia {series}\.\d+ .* multiplied two matrices", entry["julia"])
