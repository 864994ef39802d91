"""Julia's platform triples, and the tags that stand for them in Artifacts.toml."""

import platform
import re
from collections.abc import Mapping
from dataclasses import dataclass

from torchart.core.errors import InputError

_ARCHES = {
    "x86_64": r"(?:x86_|amd)64",
    "i686": r"i\d86",
    "aarch64": r"aarch64|arm64",
    "armv7l": r"arm(?:v7l)?",
    "armv6l": r"armv6l",
    "powerpc64le": r"p(?:ower)?pc64le",
    "riscv64": r"rv64|riscv64",
}
_TAG_TEXT = r"""[^-+/<>:"'\\|?*\s]+"""
_TRIPLE = re.compile(
    rf"""(?P<arch>{"|".join(_ARCHES.values())})
    (?: -(?:.*-)?linux
      | -apple-darwin(?P<darwin>[\d.]*)
      | -(?:.*-)?(?P<bsd>freebsd|openbsd)(?P<bsd_version>[\d.]*)
      | (?P<windows>-w64-mingw32) )
    (?P<libc>-gnu|-musl)? (?P<call_abi>eabihf|eabi)?
    (?: -libgfortran(?P<libgfortran>[345]) | -gcc(?P<gcc>[478]) )?
    (?: -(?P<cxxstring_abi>cxx03|cxx11) )?
    (?: -libstdcxx(?P<libstdcxx>\d+) )?
    (?P<extended> (?:-{_TAG_TEXT}\+{_TAG_TEXT})* )""",
    re.VERBOSE | re.ASCII,
)
_OS_VERSION = re.compile(r"(\d{1,9}(\.\d{1,9}){0,2})?")
_LIBGFORTRAN_OF_GCC = {"4": "3", "7": "4", "8": "5"}
_VERSION_TAGS = {"os_version", "libgfortran_version", "libstdcxx_version"}
_POSITIONAL_TAGS = frozenset(
    {"arch", "os", "os_version", "libc", "call_abi"}
    | {"libgfortran_version", "cxxstring_abi", "libstdcxx_version"}
)


@dataclass(frozen=True)
class Triple:
    """A platform. Two are equal when their tags are, however they were spelled."""

    _tags: frozenset[tuple[str, str]]

    @classmethod
    def from_tags(cls, tags: Mapping[str, str]) -> "Triple":
        normal = {name.lower(): value.lower() for name, value in tags.items()}
        normal["arch"] = _normal_arch(normal["arch"])
        if normal["os"] == "linux":
            normal.setdefault("libc", "glibc")
        if normal["os"] == "linux" and normal["arch"] in ("armv7l", "armv6l"):
            normal.setdefault("call_abi", "eabihf")
        for name in normal.keys() & _VERSION_TAGS:
            normal[name] = _three_parts(normal[name])
        return cls(frozenset(normal.items()))

    @classmethod
    def parse(cls, text: str) -> "Triple":
        match = _TRIPLE.fullmatch(text.strip()) if text.strip().isprintable() else None
        if match is None or not _OS_VERSION.fullmatch(
            match["darwin"] or match["bsd_version"] or ""
        ):
            raise InputError(
                f"{text!r} is not a Julia platform triple.",
                "Write it like x86_64-linux-gnu-cxx11. `torchart list` shows the known ones.",
            )
        tags = dict(tag.split("+") for tag in match["extended"].lower().split("-")[1:])
        if reserved := sorted(_POSITIONAL_TAGS & tags.keys()):
            raise InputError(
                f"The triple {text!r} gives {reserved[0]} as a name+value tag.",
                "Write it in its own place, as in x86_64-linux-gnu-cxx11.",
            )
        return cls.from_tags(tags | _positional_tags(match))

    @classmethod
    def host(cls) -> "Triple":
        arch = platform.machine().lower()
        if platform.system() == "Linux":
            libc = "glibc" if platform.libc_ver()[0] == "glibc" else "musl"
            return cls.from_tags(
                {"arch": arch, "os": "linux", "libc": libc, "cxxstring_abi": "cxx11"}
            )
        system = platform.system().lower()
        return cls.from_tags({"arch": arch, "os": "macos" if system == "darwin" else system})

    @property
    def tags(self) -> dict[str, str]:
        return dict(sorted(self._tags))

    @property
    def arch(self) -> str:
        return self.tags["arch"]

    @property
    def os(self) -> str:
        return self.tags["os"]

    @property
    def string_abi(self) -> str | None:
        return self.tags.get("cxxstring_abi")

    def with_tags(self, **changes: str | None) -> "Triple":
        """Return a copy with these tags set; None removes one."""
        tags = self.tags | changes
        return Triple.from_tags({name: value for name, value in tags.items() if value is not None})

    def matches(self, other: "Triple") -> bool:
        """Tell whether the shared tags agree.

        As in Julia, a tag that one side lacks is a wildcard.
        """
        theirs = other.tags
        return all(
            _compared(name, theirs.get(name, value)) == _compared(name, value)
            for name, value in self._tags
        )

    def __repr__(self) -> str:
        """Show the tags in the same order in every process, which a set would not."""
        return f"Triple({self.tags})"

    def __str__(self) -> str:
        tags = self.tags
        os_version = re.sub(r"(\.0)+$", "", tags.get("os_version", ""))
        libc = {"glibc": "-gnu", "musl": "-musl"}.get(tags.get("libc", ""), "")
        system = {
            "macos": f"apple-darwin{os_version}",
            "freebsd": f"unknown-freebsd{os_version}",
            "openbsd": f"unknown-openbsd{os_version}",
            "windows": "w64-mingw32",
        }.get(self.os, self.os)
        parts = [self.arch, system + libc + tags.get("call_abi", "")]
        if "libgfortran_version" in tags:
            parts.append("libgfortran" + tags["libgfortran_version"].split(".")[0])
        if self.string_abi:
            parts.append(self.string_abi)
        if "libstdcxx_version" in tags:
            parts.append("libstdcxx" + tags["libstdcxx_version"].split(".")[-1])
        parts += [f"{name}+{value}" for name, value in tags.items() if name not in _POSITIONAL_TAGS]
        return "-".join(parts)


def _normal_arch(arch: str) -> str:
    return next((name for name, aliases in _ARCHES.items() if re.fullmatch(aliases, arch)), arch)


def _three_parts(version: str) -> str:
    if not re.fullmatch(r"v?\d{1,9}(\.\d{1,9}){0,2}", version):
        return version
    numbers = [str(int(number)) for number in version.removeprefix("v").split(".")]
    return ".".join([*numbers, "0", "0"][:3])


def _compared(name: str, value: str) -> object:
    """Return the part of a tag's value that has to match.

    Julia's patch releases are all one platform.
    """
    return _three_parts(value).split(".")[:2] if name == "julia_version" else value


def _positional_tags(match: re.Match[str]) -> dict[str, str]:
    tags = {name: match[name] for name in ("arch", "call_abi", "cxxstring_abi") if match[name]}
    if match["windows"]:
        tags["os"] = "windows"
    elif match["darwin"] is not None:
        tags["os"] = "macos"
    else:
        tags["os"] = match["bsd"] or "linux"
    if match["libc"]:
        tags["libc"] = "musl" if match["libc"] == "-musl" else "glibc"
    if os_version := match["darwin"] or match["bsd_version"]:
        tags["os_version"] = os_version
    if libgfortran := match["libgfortran"] or _LIBGFORTRAN_OF_GCC.get(match["gcc"]):
        tags["libgfortran_version"] = f"{libgfortran}.0.0"
    if match["libstdcxx"]:
        tags["libstdcxx_version"] = f"3.4.{match['libstdcxx']}"
    return tags
