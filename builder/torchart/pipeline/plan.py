"""The first half of the job: all that can be known before a compiler runs."""

from dataclasses import dataclass

from torchart.config.job import Job
from torchart.core.errors import InputError
from torchart.core.triple import Triple
from torchart.host.context import Context
from torchart.libraries.resolve import LibraryFinder
from torchart.libtorch.fetch import Source, fetch_step
from torchart.libtorch.licenses import collect_licenses, read_license
from torchart.libtorch.probe import Libtorch, probe_step
from torchart.pipeline.inputs import check_job
from torchart.platforms import system_of
from torchart.wrapper.custom import CustomSources
from torchart.wrapper.interface import load_interface
from torchart.wrapper.project import Wrapper, generate


@dataclass(frozen=True)
class Project:
    libtorch: Libtorch
    triple: Triple
    wrapper: Wrapper
    custom: CustomSources | None
    licenses: dict[str, bytes]
    finder: LibraryFinder


def prepare(job: Job, context: Context, source: Source | None = None) -> Project:
    if source is None:
        check_job(job, context)
        source = fetch_step(job.request, context)
    custom = None if job.wrapper is None else CustomSources.read(job.wrapper)
    given_license = None if job.license is None else read_license(job.license, context)
    libtorch, triple = probe_step(job.request, source, context)
    if job.cuda_arch and not libtorch.variant.cuda:
        raise InputError(f"{libtorch} has no GPU code for --cuda-arch.", "Choose a CUDA --variant.")
    with context.progress.step(f"Generate the wrapper for {libtorch}"):
        finder = LibraryFinder(libtorch, context, job.cuda_paths)
        licenses = collect_licenses(libtorch, given_license, context)
        licenses |= custom.licenses if custom else {}
        libraries = finder.in_archive()
        wrapper = generate(load_interface(job.api), libtorch, libraries, licenses, custom)
        libtorch.tree.below("include")
        for name in filter(libtorch.tree.has, system_of(triple).files_to_link(libraries)):
            libtorch.tree.path(name)
    return Project(libtorch, triple, wrapper, custom, licenses, finder)
