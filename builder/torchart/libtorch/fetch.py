"""From a request to a file or folder on this machine."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.version import Version

from torchart.archives.zip import Zip, require_zip, zip_fault
from torchart.core.errors import ChecksumError, InputError, UnavailableError
from torchart.core.urls import has_query, local_path, redact
from torchart.host.cache import Blob
from torchart.host.context import Context
from torchart.host.download import download, require_checksum
from torchart.host.lockfile import Pin
from torchart.host.pip import WheelQuery, fetch_wheel
from torchart.libtorch.catalogue import Release, load_catalogue
from torchart.libtorch.request import Request, SourceKind

_PYTHONS_AHEAD = 3


@dataclass(frozen=True)
class Source:
    """A zip, a wheel or a folder that holds libtorch. A folder has no checksum."""

    path: Path
    sha256: str | None
    url: str | None = None

    @property
    def kind(self) -> str:
        if self.sha256 is None:
            return "folder"
        return "wheel" if self.path.suffix == ".whl" else "zip"

    @property
    def official_url(self) -> str | None:
        is_official = self.url and self.url.startswith(load_catalogue().base_url + "/")
        return self.url if is_official else None


def fetch(request: Request, context: Context) -> Source:
    """Get a libtorch. It has to be the one that the lock file pins, and is pinned if none is."""
    lock = context.pins
    key = lock.key_of(request.location) if request.location else str(request.release())
    pin = lock.get(key)
    if pin and request.location is None and request.source is SourceKind.AUTO:
        request = replace(request, source=SourceKind.WHEEL if pin.is_wheel else SourceKind.ZIP)
    try:
        if pin and not request.sha256 and request.location and has_query(request.location):
            source = _from_query(request.location, pin.sha256, context)
        else:
            sha256 = request.sha256 or (pin.sha256 if pin else None)
            source = _fetch(replace(request, sha256=sha256), context)
    except ChecksumError as error:
        if pin is None or request.sha256:
            raise
        raise lock.mismatch(key, "as fetched now", error.actual) from error
    if source.sha256:
        lock.settle(key, Pin(source.path.name, source.sha256, source.url))
    return source


def _from_query(url: str, sha256: str, context: Context) -> Source:
    """Fetch a pinned URL that has a query. The pin leaves that out, so it may be another file's."""
    known = context.cache.find(url)
    is_same = known is not None and known.sha256 == sha256
    blob = download(url, context, sha256, zip_fault, anew=not is_same)
    return Source(blob.path, blob.sha256, redact(url))


def _fetch(request: Request, context: Context) -> Source:
    if request.location is not None:
        return _from_location(request.location, request.sha256, context)
    release = request.release()
    if request.source is SourceKind.WHEEL:
        _require_abi_of_wheel(request)
        return fetch_release_wheel(release, request.sha256, context)
    if request.source is SourceKind.ZIP:
        return _from_location(zip_url(release), request.sha256, context)
    try:
        return _zip_if_any(release, request.sha256, context)
    except UnavailableError as no_zip:
        _require_abi_of_wheel(request, no_zip)
        context.progress.notice(f"{no_zip.message} Taking the wheel instead.")
        try:
            return fetch_release_wheel(release, request.sha256, context)
        except UnavailableError as no_wheel:
            raise UnavailableError(
                f"{release} could not be fetched.\n{no_zip.message}\n{no_wheel.message}",
                f"{no_wheel.remedy} Or give a copy of your own with --libtorch.",
            ) from no_wheel


def _require_abi_of_wheel(request: Request, no_zip: UnavailableError | None = None) -> None:
    """Refuse a wheel of the wrong string ABI before it is downloaded."""
    release, asked = request.release(), request.triple.string_abi
    if asked is None or release.abi_of_wheel in (None, asked):
        return
    cause = (
        f"The wheel of libtorch {release.version}+{release.variant} has the "
        f"{release.abi_of_wheel} string ABI, but the triple is {request.triple}."
    )
    other = request.triple.with_tags(cxxstring_abi=release.abi_of_wheel)
    raise InputError(
        f"{no_zip.message}\n{cause}" if no_zip else cause,
        f"Use --triple {other}, or give a {asked} libtorch with --libtorch.",
    )


def zip_url(release: Release) -> str:
    if url := load_catalogue().zip_url(release):
        return url
    raise InputError(f"There is no official zip of {release}.", "Use --source wheel.")


def _zip_if_any(release: Release, sha256: str | None, context: Context) -> Source:
    url = load_catalogue().zip_url(release)
    if url is None:
        raise UnavailableError(f"There is no official zip of {release}.")
    if (path := local_path(url)) and not path.exists():
        raise UnavailableError(f"The mirror has no {path}.")
    source = _from_location(url, sha256, context)
    needed = release.platform.zips_need
    if needed and not any(name.endswith(f"/{needed}") for name in Zip(source.path).sizes):
        raise UnavailableError(f"The zip of {release} lacks {needed}.")
    return source


def _from_location(location: str, sha256: str | None, context: Context) -> Source:
    path = local_path(location)
    if path is None:
        blob = download(location, context, sha256, zip_fault)
        return Source(blob.path, blob.sha256, redact(location))
    path = path.absolute()
    if path.is_dir():
        if sha256:
            raise InputError(f"{path} is a folder, which has no checksum.", "Leave --sha256 out.")
        return Source(path.resolve(), None)
    if not path.is_file():
        raise InputError(
            f"{path} does not exist.",
            "--libtorch takes a zip, a wheel, an unpacked libtorch/ or an installed torch/.",
        )
    require_zip(path)
    blob = Blob(path, context.cache.checksum(path))
    require_checksum(str(path), blob, sha256)
    return Source(path, blob.sha256)


def is_cached(request: Request, context: Context) -> bool:
    """Tell whether the cache has an archive of an official release."""
    release = request.release()
    url = None if request.source is SourceKind.WHEEL else load_catalogue().zip_url(release)
    wheel = None if request.source is SourceKind.ZIP else _wheel_query(release).key
    return any(context.cached(key, request.sha256) for key in (url, wheel) if key)


def fetch_release_wheel(release: Release, sha256: str | None, context: Context) -> Source:
    blob = fetch_wheel(_wheel_query(release), context, sha256)
    return Source(blob.path, blob.sha256)


def _wheel_query(release: Release) -> WheelQuery:
    catalogue = load_catalogue()
    pythons: tuple[str, ...] = (
        catalogue.series_of(release.version).python,
        "{}.{}".format(*sys.version_info),
    )
    tags = release.platform.wheel_tags
    if catalogue.is_newer(release.version):
        # It may have dropped those Pythons, and need a newer glibc.
        oldest = Version(pythons[0]).minor
        pythons += tuple(f"3.{oldest + step}" for step in range(1, _PYTHONS_AHEAD + 1))
        tags += tuple(tag.replace("_2_28_", "_2_43_") for tag in tags if "_2_28_" in tag)
    return WheelQuery(
        # `==2.13.0` would also match 2.13.0+cpu; `===` matches the text.
        requirements=tuple(f"torch==={version}" for version in catalogue.wheel_versions(release)),
        platform_tags=tags,
        pythons=tuple(dict.fromkeys(pythons)),
        # Who names a mirror does not want PyTorch's site contacted.
        fallback_index=(
            None if catalogue.mirror else catalogue.wheel_index.format(variant=release.variant)
        ),
    )


def fetch_step(request: Request, context: Context) -> Source:
    with context.progress.step("Fetch libtorch"):
        return fetch(request, context)
