"""A job, step by step: read the inputs, plan, execute, bind."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from packaging.version import Version

from torchart.artifact.bind import Destination, bind
from torchart.config.job import Job
from torchart.host.context import Context
from torchart.host.progress import Progress
from torchart.libtorch.catalogue import untested_notice
from torchart.pipeline.inputs import BuildInputs, read_inputs
from torchart.pipeline.result import Build, BuildResult
from torchart.pipeline.store import find_result, store_result
from torchart.wrapper.interface import artifact_names

if TYPE_CHECKING:
    from torchart.pipeline.plan import BuildPlan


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
        results, parts = [], read_inputs(job, context).parts
        maker = _Maker(parts[-1], out, context)
        for inputs in parts:
            key = inputs.key(context)
            # Of several processes that want the same build, one makes it.
            locks.enter_context(context.cache.lock(f"build {key}"))
            result = find_result(key, inputs, context) or maker.make(key, inputs)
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


@dataclass
class _Maker:
    """Makes a job's parts. The last is planned while the compiler works on the one before."""

    last: BuildInputs
    out: Path
    context: Context
    last_plan: "BuildPlan | None" = None

    def make(self, key: str, inputs: BuildInputs) -> BuildResult:
        # Imported here, as these modules take longer to load than a cached build takes.
        from torchart.pipeline.execute import execute
        from torchart.pipeline.plan import plan_build

        def plan_last() -> None:
            if inputs is not self.last:
                # Its steps and notices would repeat those of the base.
                self.last_plan = plan_build(self.last, replace(context, progress=Progress()))

        context = self.context
        plan = self.last_plan or plan_build(inputs, context)
        with context.cache.workspace() as work:
            result = execute(plan, work, self.out, context, plan_last)
            return store_result(context.cache, key, result)
