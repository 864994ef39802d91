"""Planning a wrapper without building it, for which any build of a release will do."""

from dataclasses import replace
from pathlib import Path

from torchart.core.errors import UnavailableError
from torchart.host.context import Context
from torchart.host.lockfile import LockFile
from torchart.libtorch.catalogue import load_catalogue
from torchart.libtorch.fetch import Source, fetch
from torchart.libtorch.layout import open_tree
from torchart.libtorch.probe import probe
from torchart.libtorch.request import Request, SourceKind
from torchart.wrapper.interface import load_interface
from torchart.wrapper.schemas import require_schemas_in
from torchart.wrapper.symbols import SymbolTable, symbol_table

# Every release has a build for it, and the schemas are the same on every platform.
_TRIPLE = "x86_64-linux-gnu"


def symbol_table_for(
    api: str, version: str | None, location: str | None, context: Context
) -> tuple[str, SymbolTable]:
    request = Request.parse(_TRIPLE, version, location=location)
    context = replace(context, pins=LockFile())
    if request.version:
        require_schemas_in(request.version.release)
    with context.progress.step(f"Read the schemas of {location or request.version}"):
        source = _any_build(request, context)
        libtorch = probe(source, open_tree(source, context.cache))
        return str(libtorch.version), symbol_table(load_interface(api), libtorch)


def version_or_location(text: str) -> tuple[str | None, str | None]:
    is_release = text.lstrip("vV")[:1].isdigit() and "/" not in text and not Path(text).exists()
    return (text, None) if is_release else (None, text)


def _any_build(request: Request, context: Context) -> Source:
    try:
        return fetch(request, context)
    except UnavailableError:
        if request.version is None or request.location:
            raise
        variant = load_catalogue().series_of(request.version).pypi_variant
        context.progress.notice(f"No CPU build can be had, so taking the {variant} wheel.")
        return fetch(replace(request, variant=variant, source=SourceKind.WHEEL), context)
