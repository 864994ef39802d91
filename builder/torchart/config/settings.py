"""Every option that several commands take, declared once.

The command line, torchart.yaml, the Python API and the reference page all come from here.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from torchart.config.option import Option
from torchart.core.errors import InputError

if TYPE_CHECKING:
    from packaging.version import Version

    from torchart.core.gpu import Architectures
    from torchart.core.triple import Triple
    from torchart.core.variant import Variant
    from torchart.libtorch.request import SourceKind

OPTIONAL_LIBRARIES = ("cufile", "cusparselt", "nccl", "nvshmem")

_LIBTORCH, _WRAPPER, _CUDA, _PLACE = "Which libtorch", "The wrapper", "CUDA", "Where it goes"
_COMPILING = "build install"
_GENERATING = f"{_COMPILING} generate recipe"
_FETCHING = f"{_GENERATING} fetch"
_PACKAGING = "jll bindings publish"
_OMITTING = "Leave out nccl, nvshmem, cufile or cusparselt; optional is all four."


def _omitted(given: str | Sequence[str]) -> tuple[str, ...]:
    text = given if isinstance(given, str) else ",".join(given)
    words = set(re.findall(r"[^,;\s]+", text.lower()))
    choices = f"Give optional, none, or any of {', '.join(OPTIONAL_LIBRARIES)}."
    if unknown := sorted(words - {*OPTIONAL_LIBRARIES, "optional", "none"}):
        raise InputError(f"--cuda-omit cannot leave out {unknown[0]!r}.", choices)
    if "none" in words and len(words) > 1:
        raise InputError(f"--cuda-omit says both none and {min(words - {'none'})}.", choices)
    return tuple(name for name in OPTIONAL_LIBRARIES if words & {name, "optional"})


@dataclass(frozen=True)
class Settings:
    """The options that torchart.yaml can set, parsed. Each is None unless its source gives it."""

    # fmt: off
    variant: Variant | None = Option(
        "cpu, or cuXYZ such as cu130.", _FETCHING, _LIBTORCH, "VARIANT",
        shown="cpu, or what --libtorch holds",
        help_in={"install": "cpu, cuXYZ, or the best that this machine can run.  [default: auto]"},
    ).field()
    triple: Triple | None = Option(
        "A Julia platform triple.", f"{_FETCHING} init", _LIBTORCH, "TRIPLE",
        shown="this machine's",
    ).field()
    torch_version: Version | None = Option(
        "The libtorch release.", f"{_FETCHING} {_PACKAGING} init report", _LIBTORCH, "X.Y.Z",
        shown="2.13.0, or what --libtorch holds",
        help_in={
            "install": "The libtorch release.  [default: the project's, or 2.13.0]",
            _PACKAGING: "Take only the entries of this release.",
        },
    ).field()
    source: SourceKind | None = Option(
        "The official zip, or the wheel through pip.", _FETCHING, _LIBTORCH,
        choices=("auto", "zip", "wheel"), shown="auto",
        parse="torchart.libtorch.request:SourceKind",
    ).field()
    libtorch: str | None = Option(
        "A zip, a wheel, an unpacked libtorch/ or an installed torch/.", f"{_FETCHING} report",
        _LIBTORCH, "PATH|URL", "location",
    ).field()
    sha256: str | None = Option(
        "The checksum that the archive must have.", _FETCHING, _LIBTORCH, "HEX",
        parse="torchart.libtorch.request:parse_checksum",
    ).field()
    source_url: str | None = Option(
        "Where the public can get the archive; a folder if it ends in /.", "recipe", metavar="URL",
    ).field()
    api: str | None = Option(
        "The wrapper's C interface.", f"{_GENERATING} {_PACKAGING} init report diff", _WRAPPER,
        choices=("doeye_caml", "torch_c_api"), default="doeye_caml",
        help_in={
            "install": "doeye_caml for Torch_jll alone.  [default: both]",
            _PACKAGING: "The interface, if Artifacts.toml binds both.",
        },
    ).field()
    split: bool | None = Option(
        "Make Torch, and a TorchCAPI with only its wrapper.", "build recipe", _WRAPPER,
        kind="switch", default=False, flags="--split/--no-split",
        help_in={"recipe": "Write Torch, and a TorchCAPI that depends on it."},
    ).field()
    wrapper: Path | None = Option(
        "Your own wrapper sources, in place of generated ones.", _GENERATING, _WRAPPER, "DIR",
        "path",
    ).field()
    operators: tuple[str, ...] | None = Option(
        "Add operators from sources, a library or a package. May be repeated.", _GENERATING,
        _WRAPPER, "PATH|URL", "locations",
    ).field()
    license: str | None = Option(
        "PyTorch's licence, or a folder of licences.", _GENERATING, _WRAPPER, "PATH|URL",
        "location",
    ).field()
    toolchain: str | None = Option(
        "pinned, a CMake toolchain file, a compiler's prefix, or a Windows SDK.",
        f"{_COMPILING} doctor", _WRAPPER, "PATH|PREFIX", "program",
    ).field()
    strip: bool | None = Option(
        "Remove symbol tables.", _COMPILING, _WRAPPER,
        kind="switch", default=True, shown="strip", flags="--strip/--no-strip",
    ).field()
    with_headers: bool | None = Option(
        "Add libtorch's headers and CMake files.", _COMPILING, _WRAPPER,
        kind="switch", default=False, flags="--with-headers/--no-headers",
    ).field()
    cuda_libs: str | None = Option(
        "Ship NVIDIA's libraries, or use the host's or CUDA.jl's.", _COMPILING, _CUDA,
        choices=("bundle", "system", "jll"), default="bundle",
        help_in={
            "install": "Whose NVIDIA libraries to use.  [default: jll with CUDA.jl, or else bundle]"
        },
    ).field()
    cuda_omit: tuple[str, ...] | None = Option(
        _OMITTING, f"{_COMPILING} recipe", _CUDA, "LIST", "list",
        shown="none; optional with --cuda-libs jll", parse=_omitted,
        help_in={"install recipe": f"{_OMITTING}  [default: optional]"},
    ).field()
    cuda_path: tuple[Path, ...] | None = Option(
        "Look here first for NVIDIA's libraries. May be repeated.", _COMPILING, _CUDA, "DIR",
        "paths",
    ).field()
    cuda_arch: Architectures | None = Option(
        'Keep only code for these GPUs, as in "8.6;9.0".', f"{_COMPILING} init", _CUDA, "LIST",
        "list", parse="torchart.core.gpu:Architectures.parse",
    ).field()
    out: Path | None = Option(
        "The folder of the tarballs.", f"build verify {_PACKAGING}", _PLACE, "DIR", "path",
        default="artifacts", name_in={"jll bindings": "tarballs"},
    ).field()
    artifacts_toml: Path | None = Option(
        "Julia's index.", f"build verify merge recipe {_PACKAGING}", _PLACE, "FILE", "path",
        shown="Artifacts.toml",
    ).field()
    url_base: str | None = Option(
        "Where the tarballs will be served.", "build init", _PLACE, "URL",
        shown="--out", parse="torchart.core.urls:public_base",
    ).field()
    compression: str | None = Option(
        "xz makes smaller tarballs, more slowly.", "build init", _PLACE,
        choices=("gzip", "xz"), default="gzip",
    ).field()
    max_asset_size: int | None = Option(
        "What each tarball stays under.", f"{_COMPILING} audit", _PLACE, "SIZE",
        shown="2GiB", parse="torchart.core.sizes:parse_size",
    ).field()
    # fmt: on

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Settings:
        from torchart.libtorch.request import parse_platform

        given = {key: value for key, value in options.items() if value is not None}
        if unknown := sorted(given.keys() - SETTINGS.keys()):
            raise InputError(
                f"There is no option {unknown[0]}.", "Use the names of build's options."
            )
        # These three are read together, as each can say something of the others.
        names = ("triple", "torch_version", "variant")
        parsed = {key: parse_value(key, given[key]) for key in given}
        platform = parse_platform(*map(parsed.get, names))
        parsed.update(zip(names, platform, strict=True))
        return cls(**parsed)

    @property
    def api_or_default(self) -> str:
        return self.api or ("torch_c_api" if self.split else str(SETTINGS["api"].default))

    def over(self, other: Settings) -> Settings:
        """Return `other` with all that these settings give."""
        return replace(other, **{key: v for key, v in vars(self).items() if v is not None})


SETTINGS: Mapping[str, Option] = {each.name: each.metadata["option"] for each in fields(Settings)}
# fmt: off
OPTIONS: Mapping[str, Option] = {
    **SETTINGS,
    "config": Option(
        "The settings.", f"{_FETCHING} {_PACKAGING} init verify merge workflow update", "Settings",
        "FILE", "path", shown="torchart.yaml, if there is one",
    ),
    "update_lock": Option(
        "Fetch the sources anew, and pin those.", _FETCHING, "Settings", kind="switch",
    ),
    "force": Option(
        "Replace what is there.", "init recipe workflow install", kind="switch",
        help_in={"install": "Replace your edits in the packages."},
    ),
    "forget": Option("Drop the options of the last install.", "install", kind="switch"),
    "json": Option("Print the result as one JSON document.", "*", "Running", kind="switch"),
    "verbose": Option(
        "Show the tools' own output.", f"{_FETCHING} uninstall verify audit doctor report diff",
        "Running", kind="switch", flags="--verbose -v",
    ),
    "offline": Option(
        "Use only the cache and local files.",
        f"{_FETCHING} verify jll bindings register report diff", "Running", kind="switch",
    ),
    "jobs": Option(
        "How many cores to use.", _COMPILING, "Running", "N", "number",
        shown="all", flags="--jobs -j",
    ),
}
# fmt: on


def options_of(command: str) -> dict[str, Option]:
    """Return a command's options, by the names that they have in it."""
    return {
        option.name_for(command, name): option
        for name, option in OPTIONS.items()
        if option.commands == "*" or command in option.commands.split()
    }


def parse_value(key: str, value: Any) -> Any:
    from pkgutil import resolve_name

    option = SETTINGS[key]
    if option.choices:
        if value not in option.choices:
            remedy = f"Use one of {', '.join(option.choices)}."
            raise InputError(f"{key} cannot be {value!r}.", remedy)
        value = option.choices[option.choices.index(value)]
    if isinstance(option.parse, str):
        return resolve_name(option.parse)(str(value))
    if option.kind in ("paths", "locations"):
        items = [value] if isinstance(value, str | Path) else value
        return tuple(map(Path if option.kind == "paths" else str, items))
    return (option.parse or {"switch": bool, "path": Path}.get(option.kind, str))(value)
