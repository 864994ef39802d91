"""Options that several commands take, so that each has one name and one meaning."""

from enum import Enum
from pathlib import Path
from typing import Annotated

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


Variant = Annotated[
    str | None,
    Option(
        "--variant",
        metavar="VARIANT",
        help="cpu, or cuXYZ such as cu130.  [default: cpu, or what --libtorch holds]",
    ),
]
Triple = Annotated[
    str | None,
    Option(
        "--triple", metavar="TRIPLE", help="A Julia platform triple.  [default: this machine's]"
    ),
]
TorchVersion = Annotated[
    str | None,
    Option(
        "--torch-version",
        metavar="X.Y.Z",
        help="The libtorch release.  [default: 2.13.0, or what --libtorch holds]",
    ),
]
SourceChoice = Annotated[
    Source,
    Option(
        "--source", help="The official zip, the wheel through pip, or the zip if it can be had."
    ),
]
Libtorch = Annotated[
    str | None,
    Option(
        "--libtorch",
        metavar="PATH|URL",
        help="A zip, a wheel, an unpacked libtorch/ or an installed torch/ to use instead.",
    ),
]
Sha256 = Annotated[
    str | None, Option("--sha256", metavar="HEX", help="The checksum that the archive must have.")
]
ApiChoice = Annotated[Api, Option("--api", help="The C interface that the wrapper offers.")]
Wrapper = Annotated[
    Path | None,
    Option(
        "--wrapper", metavar="DIR", help="Your own wrapper sources, in place of generated ones."
    ),
]
License = Annotated[
    str | None,
    Option("--license", metavar="FILE|URL", help="PyTorch's licence, for an archive with none."),
]
Tarballs = Annotated[Path, Option("--out", metavar="DIR", help="The folder of the tarballs.")]
ArtifactsToml = Annotated[
    Path | None,
    Option("--artifacts-toml", metavar="FILE", help="Julia's index.  [default: Artifacts.toml]"),
]
Json = Annotated[bool, Option("--json", help="Print the result as one JSON document.")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Show the tools' own output.")]
Offline = Annotated[bool, Option("--offline", help="Use only the cache and local files.")]
Jobs = Annotated[
    int | None,
    Option("--jobs", "-j", min=1, metavar="N", help="How many cores to use.  [default: all]"),
]
