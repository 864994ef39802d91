"""From a fetched libtorch to checked tarballs in the cache."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from torchart.artifact.manifest import describe_build
from torchart.artifact.packing import Packer
from torchart.artifact.product import Product
from torchart.artifact.stage import Stage, Staged
from torchart.artifact.store import find_product, keep_product
from torchart.audit.findings import refuse_faults
from torchart.audit.load import load_test
from torchart.audit.opening import open_folder
from torchart.audit.static import audit
from torchart.binary.formats import read_linkage
from torchart.building.compilation import compile_wrapper
from torchart.building.fingerprint import with_cuda_libraries
from torchart.building.project import Project, prepare
from torchart.context import Context
from torchart.cuda.libraries import Resolution
from torchart.errors import InputError
from torchart.files import require_space
from torchart.job import Job
from torchart.libtorch.sources import Source
from torchart.progress import KeptWarnings
from torchart.systems import system_of
from torchart.systems.tools import Tools
from torchart.toolchain.cmake import files_read


def assemble(
    job: Job, source: Source, tools: Tools, key: str, out: Path, context: Context
) -> tuple[Product, bool]:
    """Also says whether it turned out to be in the cache."""
    progress = KeptWarnings(context.progress)
    context = replace(context, progress=progress)
    project = prepare(job, context, source)
    libtorch = project.libtorch
    if libtorch.variant.cuda and not system_of(project.triple).builds_cuda:
        raise InputError(
            f"`build` makes CUDA artifacts for Linux only, and none for {project.triple}.",
            "Use --variant cpu. `torchart generate` writes a CMake project for any libtorch.",
        )
    tools.compiler.require_standard(libtorch.cxx_standard, str(libtorch))
    with progress.step("Find the libraries"):
        found = project.finder.resolve()
    if libtorch.variant.cuda:
        key = with_cuda_libraries(key, (lib.path for lib in found.libraries if lib.package))
        if product := find_product(context.cache, key):
            return replace(product, warnings=product.warnings[len(progress.warnings) :]), True
    if libtorch.source.official_url and "LICENSE" not in project.licenses:
        # The next build is to ask for PyTorch's licence again, and so not to find this one.
        key = f"{key}-unlicensed"
    _require_room(job, found, out, context)
    with context.cache.workspace() as work:
        product = _make(job, project, found, tools, work, context)
        read = files_read(work, tools.compiler, context, libtorch.tree.root)
        product = replace(product, warnings=progress.warnings)
        return keep_product(context.cache, key, product, read), False


def _make(
    job: Job, project: Project, found: Resolution, tools: Tools, work: Path, context: Context
) -> Product:
    step, libtorch, name = (
        context.progress.step,
        project.libtorch,
        project.wrapper.interface.artifact,
    )
    stage = Stage(work / "stage", name, context, job.bundle_cuda, job.strip)
    file_name = f"{{}}.v{libtorch.version}.{project.triple}.tar.gz"
    packer, staged = Packer(stage, work, file_name, job.max_asset_size), list[Staged]()

    def stage_libtorch() -> None:
        gpus = job.cuda_arch.gpus if job.cuda_arch else ()
        staged.extend(stage.add_libraries(found.libraries, gpus))
        stage.add_licenses(project.licenses)
        if job.with_headers:
            stage.add_development_files(libtorch.tree)
        packer.compress_libraries(staged, busy_cores=1)

    with step(f"Compile with {tools.compiler}, and meanwhile compress libtorch"):
        compiled = compile_wrapper(
            job, project, found, tools.compiler, work, context, stage_libtorch
        )
        found, extra = project.finder.extend(found, compiled.needed)
        staged += stage.add_libraries([*extra, compiled.library])
        stage.add_installation(compiled.prefix)
    with step("Audit and load"):
        loaded = _check(project, stage, staged, found, tools, context)
    with step("Pack"):
        made = describe_build(job, name, libtorch, project.triple, tools.compiler, compiled.options)
        return packer.pack(staged, found.from_host, made, loaded)


def _require_room(job: Job, found: Resolution, out: Path, context: Context) -> None:
    """PyTorch's libraries are copied once, and all are compressed to at most their own size."""
    sizes = [(library.package, library.path.stat().st_size) for library in found.libraries]
    own = sum(size for package, size in sizes if not package)
    shipped = sum(size for package, size in sizes if job.bundle_cuda or not package)
    require_space(context.cache.root, own + shipped, "This build")
    require_space(out, shipped, "This build")


def _check(
    project: Project,
    stage: Stage,
    staged: Sequence[Staged],
    found: Resolution,
    tools: Tools,
    context: Context,
) -> str:
    """Returns how the load test ran."""
    plan = project.wrapper.plan
    nvidias = [item.library for item in staged if item.library.package]
    subject = replace(
        open_folder(stage.root / stage.name),
        triple=project.triple,
        # They are staged as links, but packed as files.
        links={},
        elsewhere=frozenset(
            name for each in nvidias for name in (each.name, read_linkage(each.path).soname) if name
        ),
        has_own_sources=plan is None,
        exports=frozenset(plan.symbols) if plan else None,
    )
    findings = audit(subject)
    refuse_faults(findings)
    # A CPU wrapper has to load by itself; the JLL opens a CUDA build's libraries one by one.
    opened = staged if project.libtorch.variant.cuda else staged[-1:]
    order = [item.library.path for item in opened if item.library.can_open_alone]
    trial = load_test(order, plan is not None, found.from_host, tools, stage.root.parent, context)
    refuse_faults(trial.findings)
    for finding in (*findings, *trial.findings):
        if finding.severity == "warning":
            context.progress.warn(f"{finding} {finding.fix}")
    return trial.state
