"""The record of how an artifact was made. It holds no time and no path, as builds must repeat."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, TypeVar

from packaging.version import Version

from torchart.core.errors import InputError
from torchart.core.triple import Triple
from torchart.core.variant import Variant

MANIFEST = "share/torchart/manifest.json"
MANIFEST_FORMAT = 1
# The artifact that holds the libtorch of a split build.
BASE_ARTIFACT = "Torch"

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class ManifestLibrary:
    """A library, and whether to open it. With no artifact, its `jll` or the host supplies it."""

    name: str
    artifact: str | None
    origin: str | None
    open: bool
    jll: str | None = None

    def as_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value or key != "jll"}


@dataclass(frozen=True)
class OperatorLibrary:
    """A library that is opened after the wrapper. `registers` is None if it could not be tried."""

    name: str
    origin: str
    registers: tuple[str, ...] | None


@dataclass(frozen=True)
class Provenance:
    """How an artifact was made. It is a record for people, on which no command depends."""

    torchart: str | None = None
    source: Mapping[str, Any] = field(default_factory=dict)
    compiler: Mapping[str, Any] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Manifest:
    """What an artifact holds and needs. docs/reference/formats.md explains each field."""

    name: str
    api: str
    torch_version: str
    variant: Variant
    triple: Triple
    has_own_sources: bool = False
    provenance: Provenance = Provenance()
    # What a split artifact needs of the Torch artifact. None if it is not split.
    base_libraries: tuple[str, ...] | None = None
    libraries: tuple[ManifestLibrary, ...] = ()
    host_libraries: tuple[str, ...] = ()
    artifacts: Mapping[str, str] = field(default_factory=dict)
    floors: Mapping[str, str | None] = field(default_factory=dict)
    gpu_architectures: tuple[str, ...] = ()
    omitted: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    jlls: Mapping[str, str] = field(default_factory=dict)
    operators: tuple[OperatorLibrary, ...] = ()
    cudnn: str | None = None

    @property
    def is_split(self) -> bool:
        """Whether it holds only a wrapper, and leaves libtorch to the Torch artifact."""
        return self.base_libraries is not None

    def is_base_of(self, split: "Manifest") -> bool:
        wanted = (BASE_ARTIFACT, split.triple, split.torch_version)
        return (self.name, self.triple, self.torch_version) == wanted

    @classmethod
    def parse(cls, content: bytes) -> "Manifest":
        try:
            document = json.loads(content)
            if document["format"] > MANIFEST_FORMAT:
                raise NewerManifestError("it is from a newer torchart", "Upgrade torchart.")
            return cls._from_document(document)
        except NewerManifestError:
            raise
        except KeyError as error:
            raise InputError(f"{MANIFEST} has no {error.args[0]}", "Build it again.") from error
        except (ValueError, TypeError, AttributeError, RecursionError, InputError) as error:
            raise InputError(f"{MANIFEST} is damaged", "Build it again.") from error

    @classmethod
    def _from_document(cls, document: Any) -> "Manifest":
        base = document.get("base")
        return cls(
            name=_matching(r"\w+", document["name"]),
            api=_matching(r"\w+", document["api"]),
            torch_version=_matching(r"\d+\.\d+\.\d+", document["torch_version"]),
            variant=Variant.parse(document["variant"]),
            triple=Triple.parse(document["triple"]),
            has_own_sources=document.get("wrapper") == "custom",
            provenance=Provenance(
                **{k: document[k] for k in asdict(Provenance()) if k in document}
            ),
            base_libraries=None if base is None else _texts(base["libraries"]),
            libraries=tuple(
                ManifestLibrary(
                    _typed(str, row["name"]),
                    row["artifact"] and _matching(r"\w+", row["artifact"]),
                    row.get("origin"),
                    _typed(bool, row["open"]),
                    row.get("jll") and _matching(r"\w+_jll", row["jll"]),
                )
                for row in document["libraries"]
            ),
            host_libraries=_texts(document.get("host_libraries", [])),
            artifacts={name: _typed(str, tree) for name, tree in document["artifacts"].items()},
            floors={name: v and str(Version(v)) for name, v in document["floors"].items()},
            gpu_architectures=_texts(document["gpu_architectures"]),
            omitted={name: _texts(files) for name, files in document.get("omitted", {}).items()},
            jlls={
                _matching(r"\w+_jll", name): _matching(r"\d+(\.\d+)?", bound)
                for name, bound in document.get("jlls", {}).items()
            },
            cudnn=document.get("cudnn") and _matching(r"\d+\.\d+", document["cudnn"]),
            operators=tuple(
                OperatorLibrary(
                    _matching(r"[^/\\]+", row["name"]),
                    _typed(str, row["origin"]),
                    None if row["registers"] is None else _texts(row["registers"]),
                )
                for row in document.get("operators", [])
            ),
        )

    def as_dict(self) -> dict[str, Any]:
        base = {"artifact": BASE_ARTIFACT, "libraries": list(self.base_libraries or ())}
        return {
            "format": MANIFEST_FORMAT,
            "torchart": self.provenance.torchart,
            "name": self.name,
            "api": self.api,
            "wrapper": "custom" if self.has_own_sources else "generated",
            "torch_version": self.torch_version,
            "variant": str(self.variant),
            "triple": str(self.triple),
            "source": self.provenance.source,
            "compiler": self.provenance.compiler,
            "options": self.provenance.options,
            **({"base": base} if self.is_split else {}),
            "libraries": [library.as_dict() for library in self.libraries],
            "host_libraries": list(self.host_libraries),
            "artifacts": dict(self.artifacts),
            "floors": dict(self.floors),
            "gpu_architectures": list(self.gpu_architectures),
            **({"omitted": {k: list(v) for k, v in self.omitted.items()}} if self.omitted else {}),
            **({"jlls": dict(self.jlls)} if self.jlls else {}),
            **({"cudnn": self.cudnn} if self.cudnn else {}),
            **({"operators": [*map(asdict, self.operators)]} if self.operators else {}),
        }

    def encode(self) -> bytes:
        return (json.dumps(self.as_dict(), indent=2) + "\n").encode()


class NewerManifestError(InputError):
    """The manifest has a format that this torchart does not know."""


def _typed(kind: type[_Value], value: object) -> _Value:
    if not isinstance(value, kind):
        raise TypeError(value)
    return value


def _texts(values: object) -> tuple[str, ...]:
    return tuple(_typed(str, value) for value in _typed(list, values))


def _matching(pattern: str, text: str) -> str:
    if not re.fullmatch(pattern, text, re.ASCII):
        raise ValueError(text)
    return text
