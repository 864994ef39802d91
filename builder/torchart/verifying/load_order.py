"""The libraries that a trial of an entry opens, and where each is."""

from collections.abc import Iterator, Sequence

from torchart.artifact.manifest import BASE_ARTIFACT, Manifest
from torchart.core.errors import DownloadError
from torchart.host.context import Context
from torchart.libraries.nvidia.wheels import RequiredWheels
from torchart.libtorch.request import parse_version
from torchart.verifying.entries import CheckedEntry

# A library's artifact and its name there or, with no artifact, what to give the loader.
Opened = tuple[str | None, str]


def libraries_to_open(
    parts: Sequence[CheckedEntry], api: str, suffix: str, context: Context
) -> list[Opened]:
    """Return the load order of `parts[0]`, after that of its base if it is split."""
    bases = (part for part in parts[1:] if part.entry.name == BASE_ARTIFACT)
    wrappers = [*((base, "doeye_caml") for base in bases), (parts[0], api)]
    order = []
    for part, name in wrappers:
        own = list(_order(part, f"lib{name}{suffix}", context))
        operators = part.manifest.operators if part.manifest else ()
        # A trial calls the last library, so the wrapper is named again after the operators.
        order += [*own, *((part.entry.name, each.name) for each in operators)]
        order += own[-1:] if operators else []
    return order


def _order(part: CheckedEntry, wrapper: str, context: Context) -> Iterator[Opened]:
    manifest = part.manifest
    if manifest is None or not manifest.variant.cuda:
        yield part.entry.name, wrapper
        return
    wheels = RequiredWheels(
        parse_version(manifest.torch_version), manifest.variant, manifest.triple, context
    )
    for library in manifest.libraries:
        if library.open and library.jll:
            yield None, _from_wheel(library.name, wheels, manifest)
        elif library.open:
            yield library.artifact, library.name


def _from_wheel(name: str, wheels: RequiredWheels, manifest: Manifest) -> str:
    """Return a file that stands for one of CUDA.jl's, which only a Julia registry could supply."""
    for place in wheels.search(name):
        if name in place.names:
            return str(place.library(name))
    raise DownloadError(
        " ".join(
            [
                f"{manifest.name} leaves {name} to a JLL, and no wheel has one to try it with.",
                *wheels.obstacles,
            ]
        ),
        "Try the package itself: write it with `torchart jll`, and load it in Julia.",
    )
