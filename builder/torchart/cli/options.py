"""Options that several commands take, so that each has one name and one meaning."""

from enum import Enum
from pathlib import Path
from typing import Annotated, Any

from typer import Option


class Source(str, Enum):
    auto = "auto"
    zip = "zip"
    wheel = "wheel"


class Api(str, Enum):
    doeye_caml = "doeye_caml"
    torch_c_api = "torch_c_api"


class CudaLibs(str, Enum):
    bundle = "bundle"
    system = "system"
    jll = "jll"


class Compression(str, Enum):
    gzip = "gzip"
    xz = "xz"


def _text(name: str, metavar: str, help: str) -> Any:
    return Option(name, metavar=metavar, help=help, show_default=False)


# An option that torchart.yaml can set is None unless it is given.
Variant = Annotated[
    str | None,
    _text(
        "--variant",
        "VARIANT",
        "cpu, or cuXYZ such as cu130.  [default: cpu, or what --libtorch holds]",
    ),
]
Triple = Annotated[
    str | None, _text("--triple", "TRIPLE", "A Julia platform triple.  [default: this machine's]")
]
TorchVersion = Annotated[
    str | None,
    _text(
        "--torch-version",
        "X.Y.Z",
        "The libtorch release.  [default: 2.13.0, or what --libtorch holds]",
    ),
]
SourceChoice = Annotated[
    Source | None,
    Option("--source", help="The official zip, or the wheel through pip.  [default: auto]"),
]
Libtorch = Annotated[
    str | None,
    _text(
        "--libtorch", "PATH|URL", "A zip, a wheel, an unpacked libtorch/ or an installed torch/."
    ),
]
Sha256 = Annotated[str | None, _text("--sha256", "HEX", "The checksum that the archive must have.")]
ApiChoice = Annotated[
    Api | None, Option("--api", help="The wrapper's C interface.  [default: doeye_caml]")
]
ApiOrDefault = Annotated[Api, Option("--api", help="The wrapper's C interface.")]
BoundApi = Annotated[
    Api | None, Option("--api", help="The interface, if Artifacts.toml binds both.")
]
BoundVersion = Annotated[
    str | None, _text("--torch-version", "X.Y.Z", "Take only the entries of this release.")
]
Wrapper = Annotated[
    Path | None, _text("--wrapper", "DIR", "Your own wrapper sources, in place of generated ones.")
]
License = Annotated[
    str | None, _text("--license", "FILE|URL", "PyTorch's licence, for an archive with none.")
]
Strip = Annotated[
    bool | None, Option("--strip/--no-strip", help="Remove symbol tables.  [default: strip]")
]
WithHeaders = Annotated[
    bool | None,
    Option("--with-headers/--no-headers", help="Add libtorch's headers and CMake files."),
]
CudaLibsChoice = Annotated[
    CudaLibs | None,
    Option(help="Ship NVIDIA's libraries, or use the host's or CUDA.jl's.  [default: bundle]"),
]


def cuda_omit(default: str) -> Any:
    listed = "Leave out nccl, nvshmem, cufile or cusparselt; optional is all four."
    return _text("--cuda-omit", "LIST", f"{listed}  [default: {default}]")


CudaOmit = Annotated[str | None, cuda_omit("none; optional with --cuda-libs jll")]
CudaOmitOrOptional = Annotated[str | None, cuda_omit("optional")]
CudaPath = Annotated[
    list[Path] | None,
    Option(metavar="DIR", help="Look here first for NVIDIA's libraries. May be repeated."),
]
CudaArch = Annotated[
    str | None, _text("--cuda-arch", "LIST", 'Keep only code for these GPUs, as in "8.6;9.0".')
]
MaxAssetSize = Annotated[
    str | None, _text("--max-asset-size", "SIZE", "What each tarball stays under.  [default: 2GiB]")
]
CompressionChoice = Annotated[
    Compression | None,
    Option("--compression", help="xz makes smaller tarballs, more slowly.  [default: gzip]"),
]
Toolchain = Annotated[
    str | None,
    _text("--toolchain", "FILE|PREFIX", "A CMake toolchain file, or a compiler's prefix."),
]
Tarballs = Annotated[
    Path | None, _text("--out", "DIR", "The folder of the tarballs.  [default: artifacts]")
]
ArtifactsToml = Annotated[
    Path | None, _text("--artifacts-toml", "FILE", "Julia's index.  [default: Artifacts.toml]")
]
UrlBase = Annotated[
    str | None, _text("--url-base", "URL", "Where the tarballs will be served.  [default: --out]")
]
Config = Annotated[
    Path | None,
    _text("--config", "FILE", "The settings.  [default: torchart.yaml, if there is one]"),
]
UpdateLock = Annotated[bool, Option("--update-lock", help="Fetch the sources anew, and pin those.")]
Force = Annotated[bool, Option("--force", help="Replace what is there.")]
Json = Annotated[bool, Option("--json", help="Print the result as one JSON document.")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Show the tools' own output.")]
Offline = Annotated[bool, Option("--offline", help="Use only the cache and local files.")]
Jobs = Annotated[
    int | None,
    Option("--jobs", "-j", min=1, metavar="N", help="How many cores to use.  [default: all]"),
]
BoundTarballs = Annotated[
    Path | None, Option(metavar="DIR", help="The folder of the tarballs.  [default: artifacts]")
]
