"""Tiny artifacts that are laid out and bound as real ones are."""

import json
import shutil
from pathlib import Path

from support.miniature import ORIGIN, compile_library, pack
from torchart.artifact.bind import Destination, bind
from torchart.artifact.manifest import Manifest
from torchart.core.resources import BINDINGS
from torchart.core.triple import Triple
from torchart.core.variant import Variant
from torchart.julia_packages.bindings import package_name
from torchart.libraries.nvidia.rules import jll_of
from torchart.pipeline.result import BuildResult

_APIS = {"Torch": "doeye_caml", "TorchCAPI": "torch_c_api"}
SPLIT = {"artifact": "Torch", "libraries": ["libtorch.so"]}
# The real package's dependencies, around one function.
TINY_BINDINGS = {
    "Project.toml": (BINDINGS / "Project.toml").read_bytes(),
    "src/bindings.jl": b"which() = unsafe_string(ccall((:which, _library), Cstring, ()))",
}


def tiny_result(
    variant="cpu",
    *,
    artifact="Torch",
    triple="x86_64-linux-gnu-cxx11",
    version="2.13.0",
    libraries=None,
    license_name="LICENSE",
    bindings=None,
    more_files=(),
    **described,
):
    """`libraries` maps each file, in load order, to its artifact; None leaves it to the host.

    With `jlls`, it is left to the JLL that has it instead. `bindings` is Julia code, for the
    single file of the first releases, or else the files of the package by name.
    """
    platform = Triple.parse(triple).with_tags(cuda=Variant.parse(variant).tag)
    libraries = libraries or {}
    shutil.rmtree("trees", ignore_errors=True)
    tarballs = {}
    for name in [*sorted(set(libraries.values()) - {None, artifact}), artifact]:
        files = {f"lib/{p.name}": p.read_bytes() for p, home in libraries.items() if home == name}
        files[f"share/licenses/{name}/{license_name}"] = b"terms"
        if name == artifact:
            files.update(more_files)
            manifest = {
                **{"format": 1, "name": name, "api": _APIS[name], "torch_version": version},
                **{"variant": variant, "triple": str(platform), "gpu_architectures": []},
                "floors": {"glibc": "2.17", "glibcxx": "3.4.19"},
                "libraries": [
                    {
                        "name": p.name,
                        "artifact": a,
                        "open": True,
                        "jll": described.get("jlls") and jll_of(p.name),
                    }
                    for p, a in libraries.items()
                ],
                "artifacts": {other: tarball.tree_hash for other, tarball in tarballs.items()},
            } | described
            if bindings:
                module = package_name(_APIS[name])
                source = f'module {module}\nconst _library = "beside"\n{bindings}\nend\n'
                files[f"share/julia/{module}.jl"] = source.encode()
                if isinstance(bindings, dict):
                    files |= {f"share/torchart/{module}/{n}": t for n, t in bindings.items()}
            files["share/torchart/manifest.json"] = json.dumps(manifest, indent=2).encode()
        for file, content in files.items():
            Path("trees", name, file).parent.mkdir(parents=True, exist_ok=True)
            Path("trees", name, file).write_bytes(content)
        tarballs[name] = pack(Path("trees", name), Path(f"{name}.v{version}.{platform}.tar.gz"))
    return BuildResult(
        dict(reversed(tarballs.items())), Manifest.parse(json.dumps(manifest).encode())
    )


def bind_artifact(context, variant="cpu", *, url_base=None, toml="Artifacts.toml", **described):
    result = tiny_result(variant, **described)
    destination = Destination(Path("artifacts"), Path(toml), url_base)
    return bind(result.tarballs, result.manifest.triple, destination, context)


def bind_pair(context, variant="cpu", **described):
    bind_artifact(context, variant, **described)
    bind_artifact(context, variant, artifact="TorchCAPI", base=SPLIT, **described)


def tiny_libtorch(folder, mark, *needs):
    """libtorch's three libraries, in load order. Like the real ones, a second copy aborts."""
    core = f"""#include <cstdlib>
        #include <string>
        #include <unistd.h>
        static std::string flag = "HAS_C10_" + std::to_string(getpid());
        static int once = std::getenv(&flag[0]) ? (std::abort(), 0) : setenv(&flag[0], "1", 1);
        extern "C" const char* which_libtorch() {{ return "{mark}"; }}"""
    libraries = [compile_library(Path(folder, "libc10.so").absolute(), core, *needs)]
    for name in ("libtorch_cpu.so", "libtorch.so"):
        libraries.append(compile_library(libraries[0].with_name(name), "", *libraries, ORIGIN))
    return libraries


def tiny_wrapper(libtorch, api, mark):
    """Its `which` gives its own mark and that of the libtorch that it is bound to."""
    source = f"""#include <cstdio>
        extern "C" const char* which_libtorch();
        extern "C" const char* which() {{
          static char text[99];
          std::snprintf(text, 99, "{mark} on %s", which_libtorch());
          return text;
        }}"""
    return compile_library(libtorch[0].with_name(f"lib{api}.so"), source, *libtorch, ORIGIN)


def loadable_pair(variant="cpu", version="2.13.0", nvidias=None, **described):
    """What `tiny_result` takes to make a Torch and a split TorchCAPI that Julia can load."""
    nvidias, mark = nvidias or {}, f"{version}+{variant}"
    libtorch = tiny_libtorch(f"built/{mark}", mark, *list(nvidias)[:1])
    doeye, c_api = (tiny_wrapper(libtorch, api, variant) for api in _APIS.values())
    common = {"variant": variant, "version": version}
    return (
        common | {"libraries": nvidias | dict.fromkeys([*libtorch, doeye], "Torch")} | described,
        common
        | {"libraries": {c_api: "TorchCAPI"}, "artifact": "TorchCAPI", "base": SPLIT}
        | {key: value for key, value in described.items() if key in ("bindings", "toml")},
    )
