"""From a fetched libtorch to checked tarballs in the cache."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from torchart.artifact.manifest import BASE_ARTIFACT
from torchart.binary.graph import is_system_library
from torchart.binary.library import read_linkage
from torchart.checks.load_test import load_test
from torchart.checks.opening import open_folder
from torchart.checks.rules import audit
from torchart.checks.subject import Subject
from torchart.config.job import Job
from torchart.core.errors import InputError
from torchart.core.files import require_space
from torchart.core.finding import refuse_faults
from torchart.host.context import Context
from torchart.host.progress import KeptWarnings, Progress
from torchart.libraries.resolve import Resolution
from torchart.libtorch.fetch import Source
from torchart.pipeline.compile import compile_wrapper
from torchart.pipeline.describe import describe_build
from torchart.pipeline.inputs import with_cuda_libraries
from torchart.pipeline.pack import Packer
from torchart.pipeline.plan import Project, prepare
from torchart.pipeline.result import BuildResult
from torchart.pipeline.stage import Stage, StagedLibrary
from torchart.pipeline.store import find_result, store_result
from torchart.platforms import system_of
from torchart.platforms.cmake import files_read
from torchart.platforms.toolchain import Toolchain


def assemble(
    job: Job, source: Source, tools: Toolchain, key: str, out: Path, context: Context
) -> tuple[BuildResult, bool]:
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
        if product := find_result(context.cache, key):
            return replace(product, warnings=product.warnings[len(progress.warnings) :]), True
    if libtorch.source.official_url and "LICENSE" not in project.licenses:
        # The next build is to ask for PyTorch's licence again, and so not to find this one.
        key = f"{key}-unlicensed"
    _require_room(job, found, out, context)
    with context.cache.workspace() as work:
        product = (_make_wrapper_only if job.split else _make)(
            job, project, found, tools, work, context
        )
        read = files_read(work, tools.compiler, context, libtorch.tree.root)
        product = replace(product, warnings=progress.warnings)
        return store_result(context.cache, key, product, read), False


def _make(
    job: Job, project: Project, found: Resolution, tools: Toolchain, work: Path, context: Context
) -> BuildResult:
    step, libtorch, name = (
        context.progress.step,
        project.libtorch,
        project.wrapper.interface.artifact,
    )
    stage = Stage(work / "stage", name, context, job.bundle_cuda, job.strip)
    packer, staged = (
        Packer(stage, work, _file_name(project), job.max_asset_size),
        list[StagedLibrary](),
    )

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
        loaded = _check(
            project, open_folder(stage.root / name), staged, found, tools, work, context
        )
    with step("Pack"):
        made = describe_build(job, name, libtorch, project.triple, tools.compiler, compiled.options)
        return packer.pack(staged, found.from_host, made, loaded)


def _make_wrapper_only(
    job: Job, project: Project, found: Resolution, tools: Toolchain, work: Path, context: Context
) -> BuildResult:
    """Make a split artifact. libtorch is staged apart, only to check the wrapper against it."""
    step, libtorch, name = (
        context.progress.step,
        project.libtorch,
        project.wrapper.interface.artifact,
    )
    stage = Stage(work / "stage", name, context, stripped=job.strip)
    # The base's own build has reported what staging changes.
    base = Stage(stage.root, BASE_ARTIFACT, replace(context, progress=Progress()), False, job.strip)
    beside = list[StagedLibrary]()
    with step(f"Compile {name} with {tools.compiler}"):
        compiled = compile_wrapper(
            job,
            project,
            found,
            tools.compiler,
            work,
            context,
            lambda: beside.extend(base.add_libraries(found.libraries)),
        )
        if extra := project.finder.extend(found, compiled.needed)[1]:
            raise InputError(
                f"The wrapper links {extra[0].name}, which the {BASE_ARTIFACT} artifact lacks.",
                "Leave --split out, so that the artifact has all that it needs.",
            )
        staged = stage.add_libraries([compiled.library])
        stage.add_licenses(project.licenses)
        stage.add_installation(compiled.prefix)
    with step("Audit and load"):
        subject = open_folder(stage.root / name).with_base(open_folder(base.root / base.name))
        loaded = _check(project, subject, [*beside, *staged], found, tools, work, context)
    with step("Pack"):
        made = describe_build(job, name, libtorch, project.triple, tools.compiler, compiled.options)
        needed = [library for library in compiled.needed if not is_system_library(library)]
        made["base"] = {"artifact": BASE_ARTIFACT, "libraries": needed}
        packer = Packer(stage, work, _file_name(project), job.max_asset_size)
        return packer.pack(staged, (), made, loaded)


def _file_name(project: Project) -> str:
    return f"{{}}.v{project.libtorch.version}.{project.triple}.tar.gz"


def _require_room(job: Job, found: Resolution, out: Path, context: Context) -> None:
    """PyTorch's libraries are copied once, and all are compressed to at most their own size."""
    sizes = [(library.package, library.path.stat().st_size) for library in found.libraries]
    own = sum(size for package, size in sizes if not package)
    shipped = sum(size for package, size in sizes if job.bundle_cuda or not package)
    shipped = 0 if job.split else shipped
    require_space(context.cache.root, own + shipped, "This build")
    require_space(out, shipped, "This build")


def _check(
    project: Project,
    subject: Subject,
    staged: Sequence[StagedLibrary],
    found: Resolution,
    tools: Toolchain,
    work: Path,
    context: Context,
) -> str:
    """Returns how the load test ran."""
    plan = project.wrapper.plan
    nvidias = [item.library for item in staged if item.library.package]
    subject = replace(
        subject,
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
    # A CPU wrapper has to load by itself, or after libtorch if it is split.
    # The JLL opens a CUDA build's libraries one by one.
    libtorch = system_of(project.triple).torch_library("torch")
    first = [item for item in staged if subject.has_base and item.library.name == libtorch]
    opened = staged if project.libtorch.variant.cuda else [*first, staged[-1]]
    order = [item.library.path for item in opened if item.library.can_open_alone]
    trial = load_test(order, plan is not None, found.from_host, tools, work, context)
    refuse_faults(trial.findings)
    for finding in (*findings, *trial.findings):
        if finding.severity == "warning":
            context.progress.warn(f"{finding} {finding.fix}")
    return trial.state
