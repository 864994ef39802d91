"""The package that a library belongs to: its licences, and what it says that it was built for."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from email.parser import HeaderParser
from pathlib import Path

from torchart.core.files import files_below, read_text
from torchart.libtorch.layout import LICENSE_NAME
from torchart.wrapper.custom import licenses_near

_TORCH_BOUND = re.compile(r"(?:lib|py)?torch\s*\(?\s*([<>=~][^;()\s]*(?:,\s*[^;()\s]+)*)[^;]*")
_BUILD_VARIANT = re.compile(r"(?:^|\+)(cpu|cu(?:da)?\d+)")


@dataclass(frozen=True)
class Origin:
    """`torch_bounds` are as pip writes them, and `variant` is as `cpu` or `cu130`."""

    name: str
    version: str = ""
    licenses: Mapping[str, bytes] = field(default_factory=dict)
    torch_bounds: tuple[str, ...] = ()
    variant: str | None = None

    def __str__(self) -> str:
        return f"{self.name} {self.version}".strip()


def origin_of(library: Path) -> Origin:
    found = [*_from_conda(library), *_from_wheel(library)]
    if not found:
        return Origin(library.name.partition(".")[0], licenses=licenses_near(library.parent))
    return Origin(
        found[0].name,
        found[0].version,
        next((each.licenses for each in found if each.licenses), {}),
        tuple(bound for each in found for bound in each.torch_bounds),
        next((each.variant for each in found if each.variant), None),
    )


def _from_conda(library: Path) -> Iterator[Origin]:
    for prefix in library.parents:
        wanted = json.dumps(library.relative_to(prefix).as_posix())
        for text in map(read_text, sorted(prefix.glob("conda-meta/*.json"))):
            if wanted in text:
                record = json.loads(text)
                # An environment has no licences. They stay where conda has unpacked the package.
                folder = Path(record.get("extracted_package_dir") or prefix, "info/licenses")
                licenses = {
                    file.relative_to(folder).as_posix(): file.read_bytes()
                    for file in files_below(folder)
                }
                bounds, variant = _bounds(record.get("depends", [])), record.get("build", "")
                yield Origin(record["name"], record["version"], licenses, bounds, _variant(variant))


def _from_wheel(library: Path) -> Iterator[Origin]:
    for site in library.parents:
        wanted = f"\n{library.relative_to(site).as_posix()},"
        for record in sorted(site.glob("*.dist-info/RECORD")):
            if wanted in f"\n{read_text(record)}":
                folder = record.parent
                metadata = HeaderParser().parsestr(read_text(folder / "METADATA"))
                names = {file.relative_to(folder).as_posix(): file for file in files_below(folder)}
                licenses = {
                    name.removeprefix("licenses/"): file.read_bytes()
                    for name, file in names.items()
                    if name.startswith("licenses/") or LICENSE_NAME.fullmatch(name)
                }
                version = str(metadata["Version"])
                bounds = _bounds(metadata.get_all("Requires-Dist", []))
                yield Origin(str(metadata["Name"]), version, licenses, bounds, _variant(version))


def _bounds(requirements: list[str]) -> tuple[str, ...]:
    matches = (_TORCH_BOUND.fullmatch(each.strip()) for each in requirements)
    # A local version names a variant, and libtorch's release has none.
    return tuple(re.sub(r"\+[\w.]+", "", match[1]) for match in matches if match)


def _variant(build: str) -> str | None:
    found = _BUILD_VARIANT.search(build)
    return found[1].replace("cuda", "cu") if found else None
