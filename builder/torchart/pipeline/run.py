"""A job, step by step: read the inputs, plan, execute, bind."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from packaging.version import Version

from torchart.artifact.bind import Destination, bind
from torchart.config.job import Job
from torchart.host.context import Context
from torchart.libtorch.catalogue import untested_notice
from torchart.pipeline.inputs import BuildInputs, read_inputs
from torchart.pipeline.result import Build, BuildResult
from torchart.pipeline.store import find_result, store_result
from torchart.wrapper.interface import artifact_names


def build(job: Job, destination: Destination, context: Context) -> Build:
    """Build a job's artifacts, or take them from the cache, and bind them."""
    for part in filter(None, (job.base, job)):
        destination.check(artifact_names()[part.api])
    with (
        results_of(job, destination.out, context) as results,
        context.progress.step(f"Bind in {destination.artifacts_toml}"),
    ):
        tarballs = {name: each for result in results for name, each in result.tarballs.items()}
        entries = bind(tarballs, results[0].manifest.triple, destination, context)

    def bound(result: BuildResult, base: Build | None = None) -> Build:
        own = [entry for entry in entries if entry.name in result.tarballs]
        paths = [destination.out / tarball.path.name for tarball in result.tarballs.values()]
        return Build(own, paths, result, destination, base)

    return bound(results[-1], bound(results[0]) if job.split else None)


@contextmanager
def results_of(job: Job, out: Path, context: Context) -> Iterator[list[BuildResult]]:
    """Build into the cache, and keep the results there meanwhile. A split job's base is first."""
    with ExitStack() as locks:
        results = []
        for inputs in read_inputs(job, context).parts:
            key = inputs.key(context)
            # Of several processes that want the same build, one makes it.
            locks.enter_context(context.cache.lock(f"build {key}"))
            result = find_result(key, inputs, context) or _make(key, inputs, out, context)
            if result.is_cached:
                context.progress.notice(
                    f"Nothing has changed, so the earlier {result.manifest.name} is taken."
                )
            for warning in result.warnings:
                context.progress.warn(warning)
            results.append(result)
        if notice := untested_notice(Version(results[0].manifest.torch_version)):
            context.progress.notice(notice)
        yield results


def _make(key: str, inputs: BuildInputs, out: Path, context: Context) -> BuildResult:
    # Imported here, as these modules take longer to load than a cached build takes.
    from torchart.pipeline.execute import execute
    from torchart.pipeline.plan import plan_build

    plan = plan_build(inputs, context)
    with context.cache.workspace() as work:
        return store_result(context.cache, key, execute(plan, work, out, context))
