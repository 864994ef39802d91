"""Which libtorch the user asks for."""

import re
from dataclasses import dataclass
from enum import Enum

from packaging.version import Version

from torchart.core.errors import InputError
from torchart.core.triple import Triple
from torchart.core.variant import CPU, Variant
from torchart.libtorch.catalogue import Release, load_catalogue


class SourceKind(str, Enum):
    AUTO = "auto"
    ZIP = "zip"
    WHEEL = "wheel"


@dataclass(frozen=True)
class Request:
    """`version` and `variant` are None where `location` decides them."""

    triple: Triple
    version: Version | None = None
    variant: Variant | None = None
    source: SourceKind = SourceKind.AUTO
    location: str | None = None
    sha256: str | None = None

    @classmethod
    def parse(
        cls,
        triple: str | None = None,
        version: str | None = None,
        variant: str | None = None,
        source: str = "auto",
        location: str | None = None,
        sha256: str | None = None,
    ) -> "Request":
        """Read the options as people write them, and refuse those that disagree."""
        platform = Triple.host() if triple is None else Triple.parse(triple)
        number, _, local = (version or "").partition("+")
        chosen_variant = _one_variant(
            {
                f"--variant {variant}": variant,
                f"--torch-version {version}": local or None,
                f"--triple {triple}": platform.tags.get("cuda"),
            }
        )
        platform = platform.with_tags(cuda=None)
        catalogue = load_catalogue()
        catalogue.platforms_for(platform)
        chosen_version = None if version is None else parse_version(number)
        if location is None:
            chosen_version = chosen_version or catalogue.default_version
            chosen_variant = chosen_variant or CPU
        elif not location.strip():
            raise InputError("--libtorch is empty.", "Give it a path or a URL, or leave it out.")
        elif source != "auto":
            raise InputError(
                f"--source {source} and --libtorch both say where libtorch comes from.",
                "Leave one of them out.",
            )
        kind = SourceKind(source)
        return cls(platform, chosen_version, chosen_variant, kind, location, _checksum(sha256))

    def release(self) -> Release:
        catalogue = load_catalogue()
        version = self.version or catalogue.default_version
        return catalogue.release(version, self.variant or CPU, self.triple)


def parse_version(text: str) -> Version:
    match = re.fullmatch(r"v?(\d+)\.(\d+)(?:\.(\d+))?", text.strip().lower())
    if match is None:
        raise InputError(
            f"{text!r} is not a libtorch release.",
            "Write it like 2.13.0. For a nightly or a release candidate, use --libtorch.",
        )
    return Version(".".join(match.groups("0")))


def _one_variant(spellings: dict[str, str | None]) -> Variant | None:
    given = {option: Variant.parse(text) for option, text in spellings.items() if text is not None}
    if len(set(given.values())) > 1:
        raise InputError(
            f"{' and '.join(given)} name different variants.", "Give the variant only once."
        )
    return next(iter(given.values()), None)


def _checksum(text: str | None) -> str | None:
    if text is None:
        return None
    digits = text.strip().lower().removeprefix("sha256:")
    if not re.fullmatch(r"[0-9a-f]{64}", digits):
        raise InputError(f"--sha256 {text!r} is not a checksum.", "Give 64 hexadecimal digits.")
    return digits
