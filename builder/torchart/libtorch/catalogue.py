"""Which libtorch builds exist, and what their zips and wheels are called."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from torchart.core.errors import InputError
from torchart.core.resources import load_yaml
from torchart.core.triple import Triple
from torchart.core.variant import CPU, Variant
from torchart.platforms import is_known, system_of


@dataclass(frozen=True)
class Series:
    """The releases that share a major and a minor number."""

    name: Version
    versions: tuple[Version, ...]
    variants: tuple[Variant, ...]
    linux_only: frozenset[Variant]
    cxx_standard: int
    pypi_variant: Variant
    python: str


@dataclass(frozen=True)
class Platform:
    triple: Triple
    releases: SpecifierSet
    has_cuda: bool
    zips: Mapping[SpecifierSet, str]
    unsuffixed: Mapping[Variant, SpecifierSet]
    wheel_tags: tuple[str, ...]
    pypi_is_cpu: SpecifierSet | None
    shown: str
    old_abi_wheels: SpecifierSet | None = None
    new_abi_wheels: tuple[str, ...] = ()
    zips_need: str | None = None

    def variants(self, series: Series) -> list[Variant]:
        if not self.has_cuda:
            return [CPU]
        has_all = system_of(self.triple).builds_cuda
        return [v for v in series.variants if has_all or v not in series.linux_only]


@dataclass(frozen=True)
class Release:
    """One build of libtorch."""

    version: Version
    variant: Variant
    platform: Platform

    def __str__(self) -> str:
        return f"libtorch {self.version}+{self.variant} for {self.platform.triple}"

    @property
    def abi_of_wheel(self) -> str | None:
        old = self.platform.old_abi_wheels
        if old is None:
            return None
        is_exception = f"{self.version}+{self.variant}" in self.platform.new_abi_wheels
        return "cxx03" if self.version in old and not is_exception else "cxx11"


@dataclass(frozen=True)
class Catalogue:
    default_version: Version
    base_url: str
    wheel_index: str
    license_url: str
    series: tuple[Series, ...]
    platforms: tuple[Platform, ...]
    gaps: Mapping[str, str]

    @property
    def mirror(self) -> str | None:
        return os.environ.get("TORCHART_MIRROR", "").strip().rstrip("/") or None

    def remedy_for(self, missing: Iterable[str]) -> str:
        """Say what to do about an archive that lacks these libraries."""
        known = (text for name in missing for n, text in self.gaps.items() if re.fullmatch(n, name))
        return next(known, "Copy them into its lib/, or use an archive that has them.")

    def is_newer(self, version: Version) -> bool:
        return version.release[:2] > self.series[-1].name.release

    def series_of(self, version: Version) -> Series:
        if self.is_newer(version):
            return self.series[-1]
        for series in self.series:
            if series.name.release == version.release[:2]:
                return series
        raise InputError(
            f"libtorch {version} is not a release that torchart knows.",
            f"Choose one of {', '.join(str(series.versions[-1]) for series in self.series)}.",
        )

    def platforms_for(self, triple: Triple) -> list[Platform]:
        """Return the platforms that fit: several where the triple leaves the string ABI open."""
        if is_known(triple) and not system_of(triple).has_string_abis:
            triple = triple.with_tags(cxxstring_abi=None)
        if found := [platform for platform in self.platforms if platform.triple.matches(triple)]:
            return found
        known = ", ".join(str(platform.triple) for platform in self.platforms)
        raise InputError(f"There is no libtorch for {triple}.", f"Choose one of {known}.")

    def release(self, version: Version, variant: Variant, triple: Triple) -> Release:
        """Return the build asked for, or an error that lists those that exist."""
        series = self.series_of(version)
        platform = self.platforms_for(triple)[0]
        if version not in platform.releases:
            others = ", ".join(str(p.triple) for p in self.platforms if version in p.releases)
            raise InputError(
                f"libtorch {version} was not built for {platform.triple}; "
                f"only releases {platform.releases} were.",
                f"Choose such a release with --torch-version, or one of {others} with --triple.",
            )
        variants = platform.variants(series)
        if variant not in variants and not (self.is_newer(version) and platform.has_cuda):
            raise InputError(
                f"libtorch {version} has no {variant} variant for {platform.triple}.",
                f"Its variants are {', '.join(map(str, variants))}.",
            )
        return Release(version, variant, platform)

    def zip_url(self, release: Release) -> str | None:
        """Return a zip's URL, on the mirror if there is one, or None where only a wheel exists."""
        version, variant, platform = release.version, release.variant, release.platform
        unsuffixed = variant in platform.unsuffixed and version in platform.unsuffixed[variant]
        for releases, pattern in platform.zips.items():
            if version in releases:
                name = pattern.format(version=version, suffix="" if unsuffixed else f"%2B{variant}")
                return f"{self.mirror or self.base_url}/{variant}/{name}"
        return None

    def wheel_versions(self, release: Release) -> list[str]:
        """Return the exact versions under which an index may hold this build, likeliest first."""
        version, cpu_releases = release.version, release.platform.pypi_is_cpu
        if cpu_releases is not None and version in cpu_releases:
            plain_is_it = release.variant == CPU
        elif self.is_newer(version) and release.variant != CPU:
            # Only the probe can tell which CUDA the plain one is for.
            return [f"{version}+{release.variant}", str(version)]
        else:
            plain_is_it = release.variant == self.series_of(version).pypi_variant
        suffixed = f"{version}+{release.variant}"
        return [str(version), suffixed] if plain_is_it else [suffixed]


@cache
def load_catalogue() -> Catalogue:
    data = load_yaml(Path(__file__).with_name("catalogue.yaml"))
    return Catalogue(
        default_version=Version(data["default_version"]),
        base_url=data["base_url"],
        wheel_index=data["wheel_index"],
        license_url=data["license_url"],
        series=tuple(_series(name, row) for name, row in data["series"].items()),
        platforms=tuple(_platform(name, row) for name, row in data["platforms"].items()),
        gaps=data["gaps"],
    )


def _series(name: str, row: dict[str, Any]) -> Series:
    return Series(
        name=Version(name),
        versions=tuple(Version(f"{name}.{patch}") for patch in row["patches"]),
        variants=(CPU, *map(Variant.parse, row["cuda"])),
        linux_only=frozenset(map(Variant.parse, row.get("linux_only", ()))),
        cxx_standard=row["cxx"],
        pypi_variant=Variant.parse(row["pypi"]),
        python=row["python"],
    )


def _platform(triple: str, row: dict[str, Any]) -> Platform:
    return Platform(
        triple=Triple.parse(triple),
        releases=SpecifierSet(row.get("releases", "")),
        has_cuda=row.get("cuda", True),
        zips={SpecifierSet(releases): name for releases, name in row.get("zips", {}).items()},
        unsuffixed={
            Variant.parse(variant): SpecifierSet(releases)
            for variant, releases in row.get("unsuffixed", {}).items()
        },
        wheel_tags=tuple(row["wheel_tags"]),
        pypi_is_cpu=SpecifierSet(row["pypi_is_cpu"]) if "pypi_is_cpu" in row else None,
        shown=row["shown"],
        old_abi_wheels=SpecifierSet(row["old_abi_wheels"]) if "old_abi_wheels" in row else None,
        new_abi_wheels=tuple(row.get("new_abi_wheels", ())),
        zips_need=row.get("zips_need"),
    )


def untested_notice(version: Version) -> str | None:
    if not load_catalogue().is_newer(version):
        return None
    return (
        f"libtorch {version} is newer than this torchart, and so untested with it. "
        "All that the build needs to know is read from the archive."
    )
