"""The job, step by step."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from torchart.artifact.manifest import describe_build
from torchart.artifact.packing import Packed, pack
from torchart.artifact.stage import Stage, Staged
from torchart.audit.findings import refuse_faults
from torchart.audit.load import load_test
from torchart.audit.static import Subject, audit
from torchart.compilation import compile_wrapper
from torchart.context import Context
from torchart.cuda.libraries import Resolution
from torchart.errors import InputError
from torchart.files import require_space
from torchart.job import Job
from torchart.julia.binding import Destination, bind
from torchart.julia.entries import Entry
from torchart.project import Project, prepare
from torchart.toolchain.compiler import Compiler, find_compiler
from torchart.triples import Triple
from torchart.wrapper.interface import load_interface


@dataclass(frozen=True)
class Built:
    """The first entry is the main artifact's; the others hold what was split off."""

    entries: list[Entry]
    tarballs: list[Path]
    packed: Packed


def build(job: Job, destination: Destination, context: Context) -> Built:
    step, name = context.progress.step, load_interface(job.api).artifact
    destination.check(name)
    compiler = find_compiler(context)
    if job.request.location is None:
        job.request.release()
        _require_buildable(job.request.triple, compiler)

    project = prepare(job, context)
    libtorch, triple = project.libtorch, project.triple
    _require_buildable(triple, compiler)
    compiler.require_standard(libtorch.cxx_standard, str(libtorch))
    with step("Find the libraries"):
        found = project.finder.resolve()
        _require_room(job, found, destination, context)

    with context.cache.workspace() as work:
        stage = Stage(work / "stage", name, context, job.bundle_cuda, job.strip)
        with step("Stage libtorch"):
            staged = stage.add_libraries(
                found.libraries, job.cuda_arch.gpus if job.cuda_arch else ()
            )
            stage.add_licenses(project.licenses)
            if job.with_headers:
                stage.add_development_files(libtorch.tree)
        with step(f"Compile with {compiler}"):
            compiled = compile_wrapper(job, project, found, compiler, work, context)
            found, extra = project.finder.extend(found, compiled.needed)
            staged += stage.add_libraries([*extra, compiled.library])
            stage.add_installation(compiled.prefix)
        with step("Check and load"):
            _check(project, staged, compiler, work, context)
        with step("Pack"):
            made = describe_build(job, name, libtorch, triple, compiler, compiled.options)
            packed = pack(stage, staged, found.from_host, made, job.max_asset_size)
        with step(f"Bind in {destination.artifacts_toml}"):
            entries = bind(packed.tarballs, triple, destination, context)
    return Built(entries, [destination.out / t.path.name for t in packed.tarballs.values()], packed)


def _require_buildable(triple: Triple, compiler: Compiler) -> None:
    if triple.os != "linux":
        raise InputError(
            f"`build` makes Linux artifacts only, and none for {triple}.",
            "`torchart generate` writes a CMake project for any libtorch.",
        )
    compiler.require_target(triple)


def _require_room(job: Job, found: Resolution, destination: Destination, context: Context) -> None:
    """PyTorch's libraries are copied once, and all are compressed to at most their own size."""
    sizes = [(library.package, library.path.stat().st_size) for library in found.libraries]
    own = sum(size for package, size in sizes if not package)
    shipped = sum(size for package, size in sizes if job.bundle_cuda or not package)
    require_space(context.cache.root, own + shipped, "This build")
    require_space(destination.out, shipped, "This build")


def _check(
    project: Project, staged: Sequence[Staged], compiler: Compiler, work: Path, context: Context
) -> None:
    paths = {item.library.name: item.library.path for item in staged}
    plan = project.wrapper.plan
    symbols = frozenset(plan.symbols) if plan else None
    refuse_faults(audit(Subject(staged[-1].library.path, paths, project.triple, symbols)))
    # A CPU wrapper has to load by itself; the JLL opens a CUDA build's libraries one by one.
    opened = staged if project.libtorch.variant.cuda else staged[-1:]
    order = [item.library.path for item in opened if item.library.can_open_alone]
    refuse_faults(load_test(order, plan is not None, compiler, work, context))
