"""The settings of a build, from one source: the flags, a target, or the top of torchart.yaml."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypedDict

from packaging.version import Version

from torchart.core.errors import InputError
from torchart.core.gpu import Architectures
from torchart.core.sizes import parse_size
from torchart.core.triple import Triple
from torchart.core.urls import public_base
from torchart.core.variant import Variant
from torchart.libtorch.request import SourceKind, parse_checksum, parse_platform

CHOICES = {
    "api": ("doeye_caml", "torch_c_api"),
    "source": ("auto", "zip", "wheel"),
    "cuda_libs": ("bundle", "system", "jll"),
    "compression": ("gzip", "xz"),
}
OPTIONAL_LIBRARIES = ("cufile", "cusparselt", "nccl", "nvshmem")


class Options(TypedDict, total=False):
    """Settings as people write them, by the names of `build`'s options. None is "not given"."""

    triple: str | None
    variant: str | None
    torch_version: str | None
    source: str | None
    libtorch: str | Path | None
    sha256: str | None
    source_url: str | None
    api: str | None
    split: bool | None
    wrapper: str | Path | None
    license: str | Path | None
    toolchain: str | Path | None
    strip: bool | None
    with_headers: bool | None
    cuda_libs: str | None
    cuda_omit: str | Sequence[str] | None
    cuda_path: Sequence[str | Path] | None
    cuda_arch: str | None
    max_asset_size: str | None
    compression: str | None
    artifacts_toml: str | Path | None
    url_base: str | None


@dataclass(frozen=True)
class Settings:
    """Parsed settings. Each is None unless this source gives it."""

    triple: Triple | None = None
    torch_version: Version | None = None
    variant: Variant | None = None
    source: SourceKind | None = None
    libtorch: str | None = None
    sha256: str | None = None
    source_url: str | None = None
    api: str | None = None
    split: bool | None = None
    wrapper: Path | None = None
    license: str | None = None
    toolchain: str | None = None
    strip: bool | None = None
    with_headers: bool | None = None
    cuda_libs: str | None = None
    cuda_omit: tuple[str, ...] | None = None
    cuda_path: tuple[Path, ...] | None = None
    cuda_arch: Architectures | None = None
    max_asset_size: int | None = None
    out: Path | None = None
    artifacts_toml: Path | None = None
    url_base: str | None = None
    compression: str | None = None

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> "Settings":
        given = {key: value for key, value in options.items() if value is not None}
        if unknown := sorted(given.keys() - vars(cls())):
            raise InputError(
                f"There is no option {unknown[0]}.", "Use the names of build's options."
            )
        for key in given.keys() & CHOICES:
            given[key] = parse_choice(key, given[key])
        platform = [given.pop(key, None) for key in ("triple", "torch_version", "variant")]
        parsed = {key: _PARSERS.get(key, str)(value) for key, value in given.items()}
        return cls(*parse_platform(*(None if v is None else str(v) for v in platform)), **parsed)

    @property
    def api_or_default(self) -> str:
        return self.api or ("torch_c_api" if self.split else "doeye_caml")

    def over(self, other: "Settings") -> "Settings":
        """Return `other` with all that these settings give."""
        return replace(other, **{key: v for key, v in vars(self).items() if v is not None})


def parse_choice(key: str, value: str) -> str:
    if value not in CHOICES[key]:
        raise InputError(f"{key} cannot be {value!r}.", f"Use one of {', '.join(CHOICES[key])}.")
    return CHOICES[key][CHOICES[key].index(value)]


def _omitted(given: str | Sequence[str]) -> tuple[str, ...]:
    text = given if isinstance(given, str) else ",".join(given)
    words = set(re.findall(r"[^,;\s]+", text.lower()))
    choices = f"Give optional, none, or any of {', '.join(OPTIONAL_LIBRARIES)}."
    if unknown := sorted(words - {*OPTIONAL_LIBRARIES, "optional", "none"}):
        raise InputError(f"--cuda-omit cannot leave out {unknown[0]!r}.", choices)
    if "none" in words and len(words) > 1:
        raise InputError(f"--cuda-omit says both none and {min(words - {'none'})}.", choices)
    return tuple(name for name in OPTIONAL_LIBRARIES if words & {name, "optional"})


def _folders(given: str | Path | Sequence[str | Path]) -> tuple[Path, ...]:
    return (Path(given),) if isinstance(given, str | Path) else tuple(map(Path, given))


_PARSERS: dict[str, Any] = {
    **dict.fromkeys(("split", "strip", "with_headers"), bool),
    **dict.fromkeys(("wrapper", "out", "artifacts_toml"), Path),
    "source": SourceKind,
    "sha256": parse_checksum,
    "cuda_omit": _omitted,
    "cuda_path": _folders,
    "cuda_arch": Architectures.parse,
    "max_asset_size": lambda size: parse_size(str(size)),
    "url_base": public_base,
}
