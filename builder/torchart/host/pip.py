"""Getting wheels through pip, for any platform, without installing them."""

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from torchart.core.errors import DownloadError, UnavailableError
from torchart.core.files import sha256_of
from torchart.core.urls import redact
from torchart.host.cache import Blob
from torchart.host.context import Context
from torchart.host.download import require_checksum
from torchart.host.process import run

# Under any constraint on the package, pip calls a version that it cannot find a conflict.
_NOT_ON_INDEX = re.compile(r"No matching distribution found|Requires-Python|\(constraint\)")
_ANY_LINUX = ("manylinux_2_99_x86_64", "manylinux2014_x86_64", "linux_x86_64")
# The minor versions of Python 3 to ask for. Older ones have no release that these lack.
_PYTHONS = range(min(sys.version_info.minor, 12), 30)


@dataclass(frozen=True)
class WheelQuery:
    """A wheel to ask pip for.

    Any of `requirements`, for any of `pythons`, will do; the first are tried first.
    """

    requirements: tuple[str, ...]
    platform_tags: tuple[str, ...]
    pythons: tuple[str, ...]
    fallback_index: str | None = None

    @property
    def key(self) -> str:
        return f"wheel {' '.join(self.requirements)} {self.platform_tags[0]}"


def fetch_wheel(query: WheelQuery, context: Context, sha256: str | None = None) -> Blob:
    cache = context.cache
    with cache.lock(query.key):
        if cached := context.cached(query.key, sha256):
            return cached
        if context.offline:
            raise UnavailableError(
                f"The wheel {query.requirements[0]} is not in the cache, "
                "and --offline forbids downloading it.",
                "Run the command once without --offline.",
            )
        with cache.workspace() as folder:
            _download_any(query, ["--dest", str(folder)], context)
            (wheel,) = folder.glob("*.whl")
            blob = Blob(wheel, sha256_of(wheel))
            require_checksum(wheel.name, blob, sha256)
            return cache.store(query.key, blob, wheel.name)


def newest_version(package: str, context: Context) -> Version:
    """Return the newest release on pip's indexes, leaving out any variant.

    pip lists only what has a wheel for one Python and platform, so it is asked for each Python.
    """
    command = [sys.executable, "-m", "pip", "index", "versions", "--disable-pip-version-check"]
    command += [f"--platform={tag}" for tag in _with_older_glibcs(_ANY_LINUX)]
    versions: list[Version] = []
    for minor in _PYTHONS:
        outcome = run([*command, f"--python-version=3.{minor}", package], context)
        listed = re.search(r"(?m)^Available versions: (.*)", outcome.output)
        versions += [Version(each) for each in listed[1].split(",")] if listed else []
        if not listed and (versions or minor >= sys.version_info.minor):
            break
    if not versions:
        raise DownloadError(
            f"pip could not list the releases of {package}:\n{redact(outcome.tail())}",
            "`pip config list` shows the indexes that pip follows.",
        )
    return Version(max(versions).base_version)


def _download_any(query: WheelQuery, options: Sequence[str], context: Context) -> None:
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:", *options]
    pip += ["--no-input", "--progress-bar=off", "--disable-pip-version-check"]
    pip += [f"--platform={tag}" for tag in _with_older_glibcs(query.platform_tags)]
    indexes: list[list[str]] = [[]]
    if query.fallback_index:
        indexes.append(["--extra-index-url", query.fallback_index])
    for index in indexes:
        for requirement in query.requirements:
            for python in query.pythons:
                outcome = run([*pip, *index, f"--python-version={python}", requirement], context)
                if outcome.status == 0:
                    return
                _refuse_constrained(requirement, outcome.output)
                if not _NOT_ON_INDEX.search(outcome.output):
                    raise DownloadError(
                        f"pip could not download {requirement}:\n{redact(outcome.tail())}",
                        "`pip config list` shows the indexes and constraints that pip follows.",
                    )
    raise UnavailableError(
        f"pip found no wheel of {' or '.join(query.requirements)} for {query.platform_tags[0]}.",
        "Point pip at an index that has it, for example with PIP_EXTRA_INDEX_URL.",
    )


def _refuse_constrained(requirement: str, output: str) -> None:
    """Refuse a version that one of pip's constraints rules out, whatever the indexes hold."""
    version = requirement.partition("==")[2].lstrip("=").removesuffix(".*")
    for constraint in re.findall(r"\(constraint\) (\S+)", output):
        allowed = SpecifierSet(re.sub(r"^[\w.-]+", "", constraint), prereleases=True)
        if version and version not in allowed:
            raise DownloadError(
                f"pip may not download {requirement}, as it is held to {constraint}.",
                "Lift that constraint: see PIP_CONSTRAINT and `pip config list`.",
            )


def _with_older_glibcs(tags: Sequence[str]) -> Iterator[str]:
    """Add the tags of older glibcs.

    Given --platform, pip does not know that a wheel for an older glibc will do.
    """
    for tag in tags:
        if match := re.fullmatch(r"manylinux_2_(\d+)_(\w+)", tag):
            yield from (f"manylinux_2_{minor}_{match[2]}" for minor in range(int(match[1]), 4, -1))
        else:
            yield tag
