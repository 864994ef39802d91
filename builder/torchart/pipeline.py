"""The job, step by step."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from torchart.artifact.product import Product
from torchart.artifact.store import find_product
from torchart.building.fingerprint import fingerprint
from torchart.building.preflight import check_job
from torchart.context import Context
from torchart.errors import ToolchainError
from torchart.job import Job
from torchart.julia.binding import Destination, bind
from torchart.julia.entries import Entry
from torchart.libtorch.obtaining import fetch_step, probe_step
from torchart.libtorch.sources import Source
from torchart.systems.tools import Tools
from torchart.triples import Triple
from torchart.urls import is_url
from torchart.wrapper.interface import artifact_names


@dataclass(frozen=True)
class Made:
    """A product in the cache, and whether it was there already."""

    product: Product
    is_cached: bool


@dataclass(frozen=True)
class Built:
    """The first entry is the main artifact's; the others hold what was split off."""

    entries: list[Entry]
    tarballs: list[Path]
    product: Product
    is_cached: bool
    # The Torch artifact of a split build.
    base: "Built | None" = None


def build(job: Job, destination: Destination, context: Context) -> Built:
    for part in filter(None, (job.base, job)):
        destination.check(artifact_names()[part.api])
    with (
        make(job, destination.out, context) as results,
        context.progress.step(f"Bind in {destination.artifacts_toml}"),
    ):
        tarballs = {name: t for made in results for name, t in made.product.tarballs.items()}
        triple = Triple.parse(results[0].product.manifest["triple"])
        entries = bind(tarballs, triple, destination, context)
    built = None
    for made in results:
        own = made.product.tarballs
        paths = [destination.out / tarball.path.name for tarball in own.values()]
        bound = [entry for entry in entries if entry.name in own]
        built = Built(bound, paths, made.product, made.is_cached, base=built)
    assert built
    return built


@contextmanager
def make(job: Job, out: Path, context: Context) -> Iterator[list[Made]]:
    """Build into the cache, and keep the results there meanwhile. A split job's base is first."""
    jobs = list(filter(None, (job.base, job)))
    for part in jobs:
        check_job(part, context)
    tools = _find_tools(job, context)
    source = fetch_step(job.request, context)
    with ExitStack() as locks:
        results = []
        for part in jobs:
            key = fingerprint(part, source, tools, context)
            # Of several processes that want the same build, one makes it.
            locks.enter_context(context.cache.lock(f"build {key}"))
            results.append(_find_or_assemble(part, source, tools, key, out, context))
        yield results


def _find_or_assemble(
    job: Job, source: Source, tools: Tools, key: str, out: Path, context: Context
) -> Made:
    product, is_cached = find_product(context.cache, key), True
    if product is None:
        # Imported here, as its modules take longer to load than a cached build takes.
        from torchart.building.assembly import assemble

        product, is_cached = assemble(job, source, tools, key, out, context)
    if is_cached:
        name = product.manifest["name"]
        context.progress.notice(
            f"Nothing has changed since an earlier build of {name}, which is taken."
        )
        for warning in product.warnings:
            context.progress.warn(warning)
    return Made(product, is_cached)


def _find_tools(job: Job, context: Context) -> Tools:
    try:
        return Tools.find(job.request.triple, job.toolchain, context)
    except ToolchainError:
        # A libtorch that contradicts the triple is the likelier mistake.
        if job.request.location and not is_url(job.request.location):
            probe_step(job.request, fetch_step(job.request, context), context)
        raise
