"""The job, step by step."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from torchart.artifact.bind import Destination, bind
from torchart.artifact.entry import Entry
from torchart.config.job import Job
from torchart.config.targets import Target
from torchart.core.errors import ToolchainError, TorchartError, as_torchart_error
from torchart.core.triple import Triple
from torchart.core.urls import is_url
from torchart.host.context import Context
from torchart.libtorch.fetch import Source, fetch_step
from torchart.libtorch.probe import probe_step
from torchart.pipeline.inputs import check_job, fingerprint
from torchart.pipeline.result import BuildResult
from torchart.pipeline.store import find_result
from torchart.platforms.toolchain import Toolchain
from torchart.wrapper.interface import artifact_names


@dataclass(frozen=True)
class Made:
    """A product in the cache, and whether it was there already."""

    product: BuildResult
    is_cached: bool


@dataclass(frozen=True)
class Build:
    """The first entry is the main artifact's; the others hold what was split off."""

    entries: list[Entry]
    tarballs: list[Path]
    product: BuildResult
    is_cached: bool
    # The Torch artifact of a split build.
    base: "Build | None" = None


def build(job: Job, destination: Destination, context: Context) -> Build:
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
        built = Build(bound, paths, made.product, made.is_cached, base=built)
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
    job: Job, source: Source, tools: Toolchain, key: str, out: Path, context: Context
) -> Made:
    product, is_cached = find_result(context.cache, key), True
    if product is None:
        # Imported here, as its modules take longer to load than a cached build takes.
        from torchart.pipeline.assemble import assemble

        product, is_cached = assemble(job, source, tools, key, out, context)
    if is_cached:
        name = product.manifest["name"]
        context.progress.notice(
            f"Nothing has changed since an earlier build of {name}, which is taken."
        )
        for warning in product.warnings:
            context.progress.warn(warning)
    return Made(product, is_cached)


def _find_tools(job: Job, context: Context) -> Toolchain:
    try:
        return Toolchain.find(job.request.triple, job.toolchain, context)
    except ToolchainError:
        # A libtorch that contradicts the triple is the likelier mistake.
        if job.request.location and not is_url(job.request.location):
            probe_step(job.request, fetch_step(job.request, context), context)
        raise


@dataclass(frozen=True)
class Attempt:
    target: Target
    outcome: Build | TorchartError


def build_all(targets: Iterable[Target], context: Context) -> Iterator[Attempt]:
    for target in targets:
        context.progress.notice(f"Building {target}.")
        try:
            yield Attempt(target, build(target.job, target.destination, context))
        except (TorchartError, OSError) as error:
            failure = as_torchart_error(error)
            context.progress.warn(f"{target} failed. {failure.message}\n{failure.remedy}".strip())
            yield Attempt(target, failure)
