"""NVIDIA's wheels that a torch release requires, fetched only as far as they are needed."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from email import message_from_string
from functools import cached_property
from pathlib import Path, PurePosixPath

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename
from packaging.version import Version

from torchart.archives.filetree import ZipArchive
from torchart.archives.zip import Deflated
from torchart.core.errors import InputError, UnavailableError
from torchart.core.files import read_text
from torchart.core.triple import Triple
from torchart.core.variant import Variant
from torchart.host.cache import Blob
from torchart.host.context import Context
from torchart.host.lockfile import Pin
from torchart.host.pip import WheelQuery, fetch_wheel
from torchart.libraries.nvidia.rules import package_of
from torchart.libraries.nvidia.search import Package, Place
from torchart.libtorch.catalogue import load_catalogue
from torchart.libtorch.fetch import fetch_release_wheel
from torchart.libtorch.layout import LICENSE_NAME, open_tree

_NVIDIA_WHEEL = re.compile(r"nvidia-.*")
# It holds no files; its extras pin the others.
_TOOLKIT_WHEEL = "cuda-toolkit"


class WheelPlace(Place):
    def __init__(self, archive: ZipArchive) -> None:
        self._archive = archive
        (metadata,) = (name for name in archive.names if name.endswith(".dist-info/METADATA"))
        self.metadata = read_text(archive.path(metadata))
        headers = message_from_string(self.metadata)
        self._distribution = headers["Name"]
        self.origin = self.where = f"the wheel {self._distribution} {headers['Version']}"
        self._libraries = {
            PurePosixPath(name).name: name
            for name in archive.names
            if PurePosixPath(name).parent.name == "lib"
        }

    @property
    def names(self) -> Collection[str]:
        return self._libraries.keys()

    def library(self, name: str) -> Path:
        return self._archive.path(self._libraries[name])

    def deflated(self, name: str) -> Deflated | None:
        return self._archive.deflated(self._libraries[name])

    def package(self, name: str) -> Package:
        licenses = (n for n in self._archive.names if LICENSE_NAME.fullmatch(PurePosixPath(n).name))
        return Package.named(self._distribution, map(self._archive.path, sorted(licenses)))

    def development_roots(self) -> list[Path]:
        headers = [name for name in self._archive.names if "/include/" in name]
        self._archive.provide(headers)
        return sorted({self._archive.root / name.split("/include/")[0] for name in headers})


class RequiredWheels:
    """The wheels of one build of torch. Without its `metadata`, its own wheel is fetched too."""

    def __init__(
        self,
        version: Version,
        variant: Variant,
        triple: Triple,
        context: Context,
        metadata: str | None = None,
    ) -> None:
        self._version, self._variant, self._triple = version, variant, triple
        self._metadata, self._context = metadata, context
        self._fetched: dict[str, WheelPlace | None] = {}
        # Why wheels that might have helped could not be had.
        self.obstacles: list[str] = []
        # The wheels that were fetched, by their keys in the lock file.
        self.pins: dict[str, Pin] = {}

    @property
    def places(self) -> list[WheelPlace]:
        return [place for place in self._fetched.values() if place]

    def search(self, library: str) -> Iterator[WheelPlace]:
        """Yield the wheel of a library's package or, if none is known by that name, all in turn."""
        while not (own := self.wheel_of(library)):
            if package_of(library) in self._by_package:
                return
            waiting = sorted(self._known.keys() - self._fetched)
            if not waiting:
                yield from self.places
                return
            self._follow(waiting[0])
        yield own

    def wheel_of(self, library: str) -> WheelPlace | None:
        name = self._by_package.get(package_of(library))
        return self._follow(name) if name else None

    @property
    def _by_package(self) -> dict[str, str]:
        return {Package.named(name, ()).name: name for name in self._known}

    def _follow(self, name: str) -> WheelPlace | None:
        """Fetch a required wheel, and learn what it requires in turn."""
        if place := self.get(self._known[name]):
            self._known |= self._requirements(place.metadata) | self._known
        return place

    def get(self, requirement: Requirement) -> WheelPlace | None:
        name = canonicalize_name(requirement.name)
        if name not in self._fetched:
            wanted = f"{name}{requirement.specifier}"
            key = f"{wanted} for {self._triple.arch}"
            pin = self._context.pins.get(key)
            # Of a range, the lowest version is the toolkit's own, and stays the same over time.
            lowest = [f"{name}=={s.version}" for s in requirement.specifier if s.operator == ">="]
            choices = [f"{name}=={parse_wheel_filename(pin.file)[1]}"] if pin else [*lowest, wanted]
            try:
                blob = (pin and self._context.cache.find(key, pin.sha256)) or self._fetch(choices)
                self.pins[key] = Pin(blob.path.name, blob.sha256)
                self._context.pins.settle(key, self.pins[key])
                self._fetched[name] = WheelPlace(
                    ZipArchive(blob.path, self._context.cache.unpacking_folder(blob))
                )
            except UnavailableError as error:
                self._fetched[name] = None
                self.obstacles.append(error.message)
        return self._fetched[name]

    def _fetch(self, requirements: Sequence[str]) -> Blob:
        """Fetch the wheel of the first requirement that can be met."""
        catalogue = load_catalogue()
        tags = catalogue.platforms_for(self._triple)[0].wheel_tags
        pythons = (catalogue.series_of(self._version).python,)
        *preferred, last = (WheelQuery((each,), tags, pythons) for each in requirements)
        for query in preferred:
            with suppress(UnavailableError):
                return fetch_wheel(query, self._context)
        return fetch_wheel(last, self._context)

    @cached_property
    def _known(self) -> dict[str, Requirement]:
        if self._metadata:
            return self._requirements(self._metadata)
        # A zip does not say what it needs, but the wheel of the same release does.
        try:
            release = load_catalogue().release(self._version, self._variant, self._triple)
            twin = open_tree(fetch_release_wheel(release, None, self._context), self._context.cache)
        except (UnavailableError, InputError) as error:
            self.obstacles.append(error.message)
            return {}
        return self._requirements(twin.wheel_metadata() or "")

    def _requirements(self, metadata: str, extras: Iterable[str] = ("",)) -> dict[str, Requirement]:
        target = {"sys_platform": "linux", "platform_system": "Linux"}
        target["platform_machine"] = self._triple.arch
        found: dict[str, Requirement] = {}
        for line in message_from_string(metadata).get_all("Requires-Dist", []):
            required = Requirement(line)
            name, marker = canonicalize_name(required.name), required.marker
            if marker and not any(marker.evaluate(target | {"extra": extra}) for extra in extras):
                continue
            if name == _TOOLKIT_WHEEL and (toolkit := self.get(required)):
                found = self._requirements(toolkit.metadata, sorted(required.extras)) | found
            elif _NVIDIA_WHEEL.fullmatch(name):
                found[name] = required
        return found
