"""The two steps that every use of a libtorch starts with."""

from torchart.context import Context
from torchart.libtorch.probe import Libtorch, confirm, probe
from torchart.libtorch.request import Request
from torchart.libtorch.sources import Source, fetch
from torchart.libtorch.tree import open_tree
from torchart.triples import Triple


def fetch_step(request: Request, context: Context) -> Source:
    with context.progress.step("Fetch libtorch"):
        return fetch(request, context)


def probe_step(request: Request, source: Source, context: Context) -> tuple[Libtorch, Triple]:
    """Also gives the platform to bind."""
    with context.progress.step(f"Probe {source.path.name}"):
        libtorch = probe(source, open_tree(source, context.cache))
        return libtorch, confirm(request, libtorch)
