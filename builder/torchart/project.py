"""The first half of the job: all that can be known before a compiler runs."""

from dataclasses import dataclass
from pathlib import Path

from torchart.context import Context
from torchart.cuda.libraries import LibraryFinder
from torchart.errors import InputError
from torchart.job import Job
from torchart.libtorch.licenses import collect_licenses, read_license
from torchart.libtorch.probe import Libtorch, confirm, probe
from torchart.libtorch.request import Request
from torchart.libtorch.sources import fetch
from torchart.libtorch.tree import open_tree
from torchart.triples import Triple
from torchart.wrapper.custom import CustomSources
from torchart.wrapper.generate import Wrapper, generate
from torchart.wrapper.interface import load_interface
from torchart.wrapper.plan import require_schemas_in


@dataclass(frozen=True)
class Project:
    libtorch: Libtorch
    triple: Triple
    wrapper: Wrapper
    custom: CustomSources | None
    licenses: dict[str, bytes]
    finder: LibraryFinder


def obtain(request: Request, context: Context) -> tuple[Libtorch, Triple]:
    with context.progress.step("Fetch libtorch"):
        source = fetch(request, context)
    with context.progress.step(f"Probe {source.path.name}"):
        libtorch = probe(source, open_tree(source, context.cache))
        return libtorch, confirm(request, libtorch)


def prepare(job: Job, context: Context) -> Project:
    custom = None if job.wrapper is None else CustomSources.read(job.wrapper)
    given_license = None if job.license is None else read_license(job.license, context)
    if job.request.version and not custom:
        require_schemas_in(job.request.version.release)
    libtorch, triple = obtain(job.request, context)
    if job.cuda_arch and not libtorch.variant.cuda:
        raise InputError(f"{libtorch} has no GPU code for --cuda-arch.", "Choose a CUDA --variant.")
    with context.progress.step(f"Generate the wrapper for {libtorch}"):
        finder = LibraryFinder(libtorch, context, job.cuda_paths)
        licenses = collect_licenses(libtorch, given_license, context)
        licenses |= custom.licenses if custom else {}
        libraries = _own_libraries(libtorch, finder)
        wrapper = generate(load_interface(job.api), libtorch, libraries, licenses, custom)
        libtorch.tree.below("include")
    return Project(libtorch, triple, wrapper, custom, licenses, finder)


def _own_libraries(libtorch: Libtorch, finder: LibraryFinder) -> dict[str, Path]:
    if libtorch.triple.os == "linux":
        return finder.in_archive()
    names = (n for n in libtorch.tree.library_names() if n.endswith((".dylib", ".dll", ".lib")))
    return {name: libtorch.tree.library(name) for name in names if "python" not in name}
