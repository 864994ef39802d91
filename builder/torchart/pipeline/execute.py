"""From a plan to checked tarballs: find the libraries, compile, stage, check and pack."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from torchart.artifact.entry import tarball_stem
from torchart.artifact.gzip import HIGHEST_LEVEL, USUAL_LEVEL
from torchart.artifact.manifest import BASE_ARTIFACT, OperatorLibrary
from torchart.artifact.tarball import Compression
from torchart.auditing.load_test import LoadTest, load_test
from torchart.auditing.opening import open_folder
from torchart.auditing.rules import audit
from torchart.binary.library import read_linkage
from torchart.core.errors import InputError
from torchart.core.files import require_space
from torchart.core.finding import refuse_faults
from torchart.host.context import Context
from torchart.host.progress import Progress
from torchart.libraries.resolve import Resolution
from torchart.pipeline.compile import compiled_wrapper, compiling
from torchart.pipeline.describe import describe_build
from torchart.pipeline.operators import needed_by, place_operators, prebuilt_to_ship
from torchart.pipeline.pack import Packer
from torchart.pipeline.plan import BuildPlan
from torchart.pipeline.result import BuildResult, CudaSearch
from torchart.pipeline.stage import Stage, StagedLibrary
from torchart.pipeline.store import observe_host
from torchart.platforms import system_of
from torchart.platforms.cxx_runtime import LIBSTDCXX
from torchart.platforms.toolchain import Toolchain


def execute(
    plan: BuildPlan, work: Path, out: Path, context: Context, while_compiling: Callable[[], None]
) -> BuildResult:
    """Make the plan's tarballs in `work`. `out` is where they will go, and has to have room."""
    step, job, toolchain = context.progress.step, plan.inputs.job, _toolchain_for(plan)
    with step("Find the libraries"):
        found = plan.finder.resolve()
        prebuilt = [library.path for library in prebuilt_to_ship(plan)]
        toolchain = toolchain.able_to_load(
            [*(library.path for library in found.libraries), *prebuilt],
            _runtime_of(plan, prebuilt),
            context,
        )
    _require_room(plan, found, out, context)
    stage = Stage(
        work / "stage", plan.artifact, context, job.bundle_cuda, job.strip, found.redirects
    )
    # Who prunes wants the smallest download.
    level = HIGHEST_LEVEL if job.cuda_arch else USUAL_LEVEL
    compression = Compression(job.compression, level, plan.triple.arch == "x86_64")
    file_name = tarball_stem("{}", plan.libtorch.version, plan.triple) + compression.ending
    packer = Packer(stage, work, file_name, job.max_asset_size, compression)

    meanwhile = "" if job.split else ", and meanwhile compress libtorch"
    with step(f"Compile with {toolchain.compiler}{meanwhile}"):
        with compiling(plan, found, toolchain.compiler, work, context) as compilation:
            stage.add_licenses(plan.licenses.files)
            in_base = _base_of(stage).add_libraries(found.libraries) if job.split else []
            staged = [] if job.split else _stage_libtorch(plan, found, stage)
            packer.compress_libraries(staged, busy_cores=1)
            while_compiling()
        wrapper = compiled_wrapper(plan, work)
        operators = place_operators(plan, wrapper.prefix, stage.root / stage.name)
        found, extra = plan.finder.extend(found, [*wrapper.needed, *needed_by(operators)])
        if job.split and extra:
            raise InputError(
                f"The wrapper links {extra[0].name}, which the {BASE_ARTIFACT} artifact lacks.",
                "Leave --split out, so that the artifact has all that it needs.",
            )
        if job.split:
            in_base[:0] = _base_of(stage).add_libraries(wrapper.placeholders)
        else:
            staged[:0] = stage.add_libraries(wrapper.placeholders)
        staged += stage.add_libraries([*extra, wrapper.library])
        stage.add_installation(wrapper.prefix)
    with step("Audit and load"):
        paths = [each.path for each in operators]
        checked = _check(plan, stage, [*in_base, *staged], paths, found, toolchain)
    with step("Pack"):
        manifest = describe_build(
            plan, toolchain.compiler, compilation.options, wrapper.needed, found.libraries
        )
        listed = (
            OperatorLibrary(each.path.name, each.origin, checked.registered.get(each.path.name))
            for each in operators
        )
        manifest = replace(manifest, operators=tuple(listed))
        packed = packer.pack(staged, () if job.split else found.from_host, manifest, paths)

    found_by_checks = [f"{f} {f.fix}" for f in checked.findings if f.severity == "warning"]
    return replace(
        packed,
        load_test=checked.state,
        warnings=[*plan.licenses.warnings, *stage.warnings, *found_by_checks],
        files_read=compilation.files_read,
        cuda_search=_cuda_search(plan) if plan.libtorch.variant.cuda else None,
        is_reusable=plan.licenses.is_final and not plan.finder.wheels.obstacles,
    )


def _toolchain_for(plan: BuildPlan) -> Toolchain:
    libtorch, toolchain = plan.libtorch, plan.inputs.toolchain
    assert toolchain, "these inputs were read only for planning"
    if libtorch.variant.cuda and not system_of(plan.triple).builds_cuda:
        raise InputError(
            f"`build` makes CUDA artifacts for Linux only, and none for {plan.triple}.",
            "Use --variant cpu. `torchart generate` writes a CMake project for any libtorch.",
        )
    toolchain.compiler.require_standard(libtorch.cxx_standard, str(libtorch))
    return toolchain


def _runtime_of(plan: BuildPlan, operators: Sequence[Path]) -> Path | None:
    """Return the libstdc++ that came with libtorch or the operators, as in a conda environment."""
    if LIBSTDCXX in (tree := plan.libtorch.tree).library_names():
        return tree.library(LIBSTDCXX)
    places = (folder / "lib" / LIBSTDCXX for path in operators for folder in path.parents)
    return next(filter(Path.is_file, places), None)


def _require_room(plan: BuildPlan, found: Resolution, out: Path, context: Context) -> None:
    """Require room for a copy of PyTorch's libraries, and for tarballs of at most their size."""
    job = plan.inputs.job
    sizes = [(each.package, each.path.stat().st_size) for each in found.libraries if not each.jll]
    own = sum(size for package, size in sizes if not package)
    shipped = 0 if job.split else sum(size for _, size in sizes) if job.bundle_cuda else own
    require_space(context.cache.root, own + shipped, "This build")
    require_space(out, shipped, "This build")


def _stage_libtorch(plan: BuildPlan, found: Resolution, stage: Stage) -> list[StagedLibrary]:
    job = plan.inputs.job
    if job.with_headers:
        stage.add_development_files(plan.libtorch.tree)
    gpus = job.cuda_arch.gpus if job.cuda_arch else ()
    return stage.add_libraries(found.libraries, gpus, plan.libtorch.variant)


def _base_of(stage: Stage) -> Stage:
    """Return a stage for libtorch apart from a split wrapper, only to check the wrapper against."""
    # The base's own build has reported what staging changes.
    quiet = replace(stage.context, progress=Progress())
    return replace(stage, name=BASE_ARTIFACT, context=quiet, bundle_cuda=False, warnings=[])


def _check(
    plan: BuildPlan,
    stage: Stage,
    staged: Sequence[StagedLibrary],
    operators: Sequence[Path],
    found: Resolution,
    toolchain: Toolchain,
) -> LoadTest:
    """Audit and load the staged artifact. Returns the load test, with the findings of both."""
    symbols, subject = plan.wrapper.plan, open_folder(stage.root / stage.name)
    if plan.inputs.job.split:
        subject = subject.with_base(open_folder(stage.root / BASE_ARTIFACT))
    nvidias = [item.library for item in staged if item.library.package]
    subject = replace(
        subject,
        triple=plan.triple,
        # NVIDIA's libraries are staged as links, but packed as files.
        links={name: to for name, to in subject.links.items() if not Path(to).is_absolute()},
        elsewhere=frozenset(
            name for each in nvidias for name in (each.name, read_linkage(each.path).soname) if name
        ),
        has_own_sources=symbols is None,
        operators=tuple(path.name for path in operators),
        exports=frozenset(symbols.symbols) if symbols else None,
    )
    findings = audit(subject)
    refuse_faults(findings)
    # A CPU wrapper has to load by itself, or after libtorch if it is split.
    # The JLL opens a CUDA build's libraries one by one.
    # Windows' torch.dll links nothing.
    libtorch = [system_of(plan.triple).torch_library(stem) for stem in ("torch", "torch_cpu")]
    first = [item for item in staged if subject.has_base and item.library.name in libtorch]
    finds_its_own = all(read_linkage(item.library.path).run_path for item in first)
    opened = [*first, staged[-1]] if finds_its_own and not plan.libtorch.variant.cuda else staged
    order = [item.library.path for item in opened if item.library.can_open_alone]
    scratch, computes = stage.root.parent, symbols is not None
    loaded = load_test(
        order, computes, found.from_host, toolchain, scratch, stage.context, operators
    )
    refuse_faults(loaded.findings)
    return replace(loaded, findings=[*findings, *loaded.findings])


def _cuda_search(plan: BuildPlan) -> CudaSearch:
    site = str(plan.libtorch.tree.root.parent)
    on_host = observe_host(site, plan.triple, plan.inputs)
    return CudaSearch(plan.inputs.cuda_settings, site, on_host, plan.finder.wheels.pins)
