"""Compiling a project's wrapper with the settings that its libtorch calls for."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from torchart.binary.fatbin.inventory import take_inventory
from torchart.binary.library import read_linkage
from torchart.config.job import Job
from torchart.core.errors import ToolchainError
from torchart.core.gpu import Architectures
from torchart.host.context import Context
from torchart.libraries.cuda_headers import cuda_locations
from torchart.libraries.gpu_code import Survey
from torchart.libraries.resolve import Library, Resolution
from torchart.pipeline.plan import Project
from torchart.platforms import system_of
from torchart.platforms.cmake import build_project
from torchart.platforms.compiler import Compiler
from torchart.wrapper.cuda_leaks import explain_cuda_leak
from torchart.wrapper.project import write_project


@dataclass(frozen=True)
class Compiled:
    """`options` are the CMake settings that are the same on every machine."""

    prefix: Path
    library: Library
    needed: tuple[str, ...]
    options: dict[str, str]


def compile_wrapper(
    job: Job,
    project: Project,
    found: Resolution,
    compiler: Compiler,
    work: Path,
    context: Context,
    meanwhile: Callable[[], None],
) -> Compiled:
    cuda, custom = project.libtorch.variant.cuda, project.custom
    options = {"CMAKE_BUILD_TYPE": "Release", "GPU": "ON" if cuda else "OFF"}
    locations: dict[str, str | Path] = {"TORCH_ROOT": project.libtorch.tree.root}
    system = system_of(project.triple)
    locations |= system.cmake_settings(compiler, [lib.path for lib in found.libraries])
    if cuda:
        locations |= cuda_locations(project.finder, found, cuda)
    if cuda and custom and custom.cuda:
        options["CMAKE_CUDA_ARCHITECTURES"] = (job.cuda_arch or _built_for(found)).cmake_list()
        locations["CMAKE_CUDA_COMPILER"] = _nvcc(job, custom.cuda[0])
        locations["CMAKE_CUDA_HOST_COMPILER"] = compiler.command[0]
    write_project(project.wrapper.files, work / "source")
    try:
        prefix = build_project(work, {**options, **locations}, compiler, context, meanwhile)
    except ToolchainError as failure:
        leak = explain_cuda_leak(custom, failure) if custom and not cuda else None
        raise leak or failure from None
    path = prefix / system.library_folder / system.wrapper_library(job.api)
    library = Library(path.name, path, origin="this build", where="this build")
    return Compiled(prefix, library, read_linkage(path).needed, options)


def _built_for(found: Resolution) -> Architectures:
    own = (library.path for library in found.libraries if not library.package)
    return Survey.of(map(take_inventory, own)).built_for


def _nvcc(job: Job, source: str) -> str:
    roots = [*job.cuda_paths, *filter(None, map(os.environ.get, ("CUDA_HOME", "CUDA_PATH")))]
    candidates = [os.environ.get("CUDACXX"), *(f"{root}/bin/nvcc" for root in roots), "nvcc"]
    if found := next(filter(None, (shutil.which(name) for name in candidates if name)), None):
        return found
    raise ToolchainError(
        f"The wrapper's {source} needs nvcc, and there is none.",
        "Put it on PATH, or name its toolkit with --cuda-path.",
    )
