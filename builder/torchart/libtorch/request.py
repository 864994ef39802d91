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
    """Which libtorch is asked for.

    `version` and `variant` are None where `location` decides them.
    """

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
        return cls.of(
            *parse_platform(triple, version, variant),
            SourceKind(source),
            location,
            parse_checksum(sha256),
        )

    @classmethod
    def of(
        cls,
        triple: Triple | None,
        version: Version | None,
        variant: Variant | None,
        source: SourceKind | None = None,
        location: str | None = None,
        sha256: str | None = None,
    ) -> "Request":
        """Fill in the defaults for what is None, and refuse options that disagree."""
        platform, kind, catalogue = (
            # The archive decides the string ABI.
            triple or Triple.host().with_tags(cxxstring_abi=None),
            source or SourceKind.AUTO,
            load_catalogue(),
        )
        catalogue.platforms_for(platform)
        if location is None:
            version, variant = version or catalogue.default_version, variant or CPU
        elif not location.strip():
            raise InputError("--libtorch is empty.", "Give it a path or a URL, or leave it out.")
        elif kind is not SourceKind.AUTO:
            raise InputError(
                f"--source {kind.value} and --libtorch both say where libtorch comes from.",
                "Leave one of them out.",
            )
        return cls(platform, version, variant, kind, location, sha256)

    def release(self) -> Release:
        catalogue = load_catalogue()
        version = self.version or catalogue.default_version
        return catalogue.release(version, self.variant or CPU, self.triple)


def parse_platform(
    triple: str | None, version: str | None, variant: str | None
) -> tuple[Triple | None, Version | None, Variant | None]:
    """Read the three options together, as each of them may name the variant."""
    platform = None if triple is None else Triple.parse(triple)
    number, _, local = (version or "").partition("+")
    spellings = {
        f"--variant {variant}": variant,
        f"--torch-version {version}": local or None,
        f"--triple {triple}": platform.tags.get("cuda") if platform else None,
    }
    chosen = _one_variant(spellings)
    release = None if version is None else parse_version(number)
    return platform and platform.with_tags(cuda=None), release, chosen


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


def parse_checksum(text: str | None) -> str | None:
    if text is None:
        return None
    digits = text.strip().lower().removeprefix("sha256:")
    if not re.fullmatch(r"[0-9a-f]{64}", digits):
        raise InputError(f"--sha256 {text!r} is not a checksum.", "Give 64 hexadecimal digits.")
    return digits
