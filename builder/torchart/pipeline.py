"""The job, step by step."""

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
from torchart.systems.tools import Tools
from torchart.triples import Triple
from torchart.urls import is_url
from torchart.wrapper.interface import artifact_names


@dataclass(frozen=True)
class Built:
    """The first entry is the main artifact's; the others hold what was split off."""

    entries: list[Entry]
    tarballs: list[Path]
    product: Product
    is_cached: bool


def build(job: Job, destination: Destination, context: Context) -> Built:
    destination.check(artifact_names()[job.api])
    check_job(job, context)
    tools = _find_tools(job, context)
    source = fetch_step(job.request, context)
    key = fingerprint(job, source, tools, context)
    # Of several processes that want the same build, one makes it.
    with context.cache.lock(f"build {key}"):
        product, is_cached = find_product(context.cache, key), True
        if product is None:
            # Imported here, as its modules take longer to load than a cached build takes.
            from torchart.building.assembly import assemble

            product, is_cached = assemble(job, source, tools, key, destination.out, context)
        if is_cached:
            context.progress.notice("Nothing has changed since an earlier build, which is taken.")
            for warning in product.warnings:
                context.progress.warn(warning)
        with context.progress.step(f"Bind in {destination.artifacts_toml}"):
            triple = Triple.parse(product.manifest["triple"])
            entries = bind(product.tarballs, triple, destination, context)
    tarballs = [destination.out / tarball.path.name for tarball in product.tarballs.values()]
    return Built(entries, tarballs, product, is_cached)


def _find_tools(job: Job, context: Context) -> Tools:
    try:
        return Tools.find(job.request.triple, job.toolchain, context)
    except ToolchainError:
        # A libtorch that contradicts the triple is the likelier mistake.
        if job.request.location and not is_url(job.request.location):
            probe_step(job.request, fetch_step(job.request, context), context)
        raise
