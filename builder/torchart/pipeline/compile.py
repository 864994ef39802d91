"""Compiling a project's wrapper with the settings that its libtorch calls for."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import ZipFile

from torchart.binary.fatbin.inventory import take_inventory
from torchart.binary.library import read_linkage
from torchart.core.errors import ToolchainError, writing_to
from torchart.core.gpu import Architectures
from torchart.core.triple import Triple
from torchart.host.context import Context
from torchart.libraries.nvidia.gpu_code import Survey
from torchart.libraries.nvidia.headers import cuda_locations
from torchart.libraries.resolve import Library, Resolution
from torchart.pipeline.inputs import BuildInputs, digest, digest_of_files
from torchart.pipeline.parts import keep_part, restore_part
from torchart.pipeline.plan import BuildPlan
from torchart.pipeline.result import Stamps
from torchart.pipeline.store import stamps_of
from torchart.platforms import system_of
from torchart.platforms.cmake import building, common_objects, files_read
from torchart.platforms.compiler import Compiler
from torchart.platforms.toolchain import Toolchain
from torchart.wrapper.cuda_leaks import explain_cuda_leak
from torchart.wrapper.custom_errors import explain_failure


@dataclass(frozen=True)
class CompiledWrapper:
    """The wrapper, the folder that CMake installed it into, and the libraries that it links.

    `placeholders` has the one that takes the place of omitted libraries, if there are any.
    """

    prefix: Path
    library: Library
    needed: tuple[str, ...]
    placeholders: list[Library]


@dataclass
class Compilation:
    """The CMake settings that are the same on every machine and, once it is done, what it read."""

    options: dict[str, str]
    files_read: Stamps = field(default_factory=dict)


@contextmanager
def compiling(
    plan: BuildPlan, found: Resolution, compiler: Compiler, work: Path, context: Context
) -> Iterator[Compilation]:
    """Compile while the block runs."""
    job, cuda, custom = plan.inputs.job, plan.libtorch.variant.cuda, plan.inputs.custom
    options = {"CMAKE_BUILD_TYPE": "Release", "GPU": "ON" if cuda else "OFF"}
    locations: dict[str, str | Path] = {"TORCH_ROOT": plan.libtorch.tree.root}
    libraries = [library.path for library in found.libraries]
    locations |= system_of(plan.triple).cmake_settings(compiler, libraries)
    if cuda:
        locations |= cuda_locations(plan.finder, found, cuda)
    # The runtime is most of the work, and the same for both interfaces and for any operators.
    omitted = plan.finder.omission.by_package
    runtime_key = digest([plan.inputs.compiling_key(context), options, locations, omitted])
    for_nvcc = [each.origin / name for each in plan.inputs.own_sources for name in each.cuda]
    if cuda and for_nvcc:
        options["CMAKE_CUDA_ARCHITECTURES"] = (job.cuda_arch or _built_for(found)).cmake_list()
        locations["CMAKE_CUDA_COMPILER"] = _nvcc(plan.inputs, for_nvcc[0])
        locations["CMAKE_CUDA_HOST_COMPILER"] = compiler.command[0]
    compilation, installed = Compilation(options), work / "prefix.zip"
    sources = {n: text for n, text in plan.wrapper.files.items() if not n.startswith("licenses/")}
    key = digest([runtime_key, options, locations, digest_of_files(sources)])
    if (read := _restore(context, key, installed)) is not None:
        shutil.unpack_archive(installed, work / "prefix")
        compilation.files_read = read
        yield compilation
        return

    _write_sources(plan.wrapper.files, work / "source")
    common = work / "common.zip"
    kept = None if custom else _restore(context, runtime_key, common)
    if kept is not None:
        shutil.unpack_archive(common, work / "common")
        locations["COMMON_OBJECTS"] = work / "common"
    try:
        with building(work, {**options, **locations}, compiler, context):
            yield compilation
    except ToolchainError as failure:
        raise _explained(failure, plan, work / "source") from None
    read = stamps_of(files_read(work, compiler, context, plan.libtorch.tree.root))
    if kept is None and (compiled := common_objects(work)):
        with ZipFile(common, "w", strict_timestamps=False) as archive:
            for name, path in compiled.items():
                archive.write(path, name)
        keep_part(context.cache, runtime_key, common, read)
    compilation.files_read = read | (kept or {})
    shutil.make_archive(str(work / "prefix"), "zip", work / "prefix")
    keep_part(context.cache, key, installed, compilation.files_read)


def _write_sources(files: Mapping[str, bytes], folder: Path) -> None:
    """A scratch folder needs none of the care of `write_project`, which takes half a second."""
    for name, content in files.items():
        with writing_to(folder / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)


def _restore(context: Context, key: str, target: Path) -> Stamps | None:
    """Restore what was compiled, and return what it has read, unless any of that has changed."""
    read = restore_part(context.cache, key, target)
    return dict(read) if read is not None and stamps_of(read) == read else None


def _explained(failure: ToolchainError, plan: BuildPlan, project: Path) -> ToolchainError:
    for sources in plan.inputs.own_sources:
        if leak := not plan.libtorch.variant.cuda and explain_cuda_leak(sources, failure):
            return leak
        failure = explain_failure(sources, failure, project, plan.libtorch.version)
    return failure


def require_compiles(plans: Sequence[BuildPlan], context: Context) -> None:
    """Compile the wrapper for one CPU plan and one CUDA plan, for this machine if there is one."""
    ranked = sorted(plans, key=lambda plan: Triple.host().matches(plan.triple))
    for plan in {bool(plan.libtorch.variant.cuda): plan for plan in ranked}.values():
        chosen, standard = plan.inputs.job.toolchain, plan.libtorch.cxx_standard
        found = Toolchain.find(plan.triple, chosen, context)
        compiler = found.with_standard(standard, chosen, context).compiler
        compiler.require_standard(standard, str(plan.libtorch))
        with (
            context.progress.step(f"Try the wrapper's sources on {plan.libtorch}"),
            context.cache.workspace() as work,
            compiling(plan, plan.finder.resolve(), compiler, work, context),
        ):
            pass


def compiled_wrapper(plan: BuildPlan, work: Path) -> CompiledWrapper:
    system, prefix = system_of(plan.triple), work / "prefix"
    names = [
        system.wrapper_library(plan.inputs.job.api),
        *set(plan.finder.omission.redirects.values()),
    ]
    library, *placeholders = (
        Library(name, prefix / system.library_folder / name, "this build", "this build")
        for name in names
    )
    return CompiledWrapper(prefix, library, read_linkage(library.path).needed, placeholders)


def _built_for(found: Resolution) -> Architectures:
    own = (library.path for library in found.libraries if not library.package)
    return Survey.of(map(take_inventory, own)).built_for


def _nvcc(inputs: BuildInputs, source: Path) -> str:
    roots = [
        *inputs.job.cuda_paths,
        *filter(None, map(inputs.environment.get, ("CUDA_HOME", "CUDA_PATH"))),
    ]
    candidates = [
        inputs.environment.get("CUDACXX"),
        *(f"{root}/bin/nvcc" for root in roots),
        "nvcc",
    ]
    if found := next(filter(None, (shutil.which(name) for name in candidates if name)), None):
        return found
    raise ToolchainError(
        f"{source} needs nvcc, and there is none.",
        "Put it on PATH, or name its toolkit with --cuda-path.",
    )
