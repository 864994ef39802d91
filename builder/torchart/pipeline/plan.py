"""All that can be known of a build before a compiler runs. `generate` and `recipe` stop here."""

from dataclasses import dataclass, replace

from torchart.config.job import Job
from torchart.core.errors import InputError
from torchart.core.triple import Triple
from torchart.host.context import Context
from torchart.libraries.nvidia.jlls import require_jlls_for
from torchart.libraries.resolve import LibraryFinder
from torchart.libtorch.licenses import Licenses, collect_licenses
from torchart.libtorch.probe import Libtorch, probe_step
from torchart.operators.fit import require_fit
from torchart.pipeline.inputs import BuildInputs, read_inputs
from torchart.platforms import system_of
from torchart.wrapper.interface import load_interface
from torchart.wrapper.project import Wrapper, generate


@dataclass(frozen=True)
class BuildPlan:
    """The probed libtorch, the platform to bind, the generated files, and what is to be shipped."""

    inputs: BuildInputs
    libtorch: Libtorch
    triple: Triple
    wrapper: Wrapper
    licenses: Licenses
    finder: LibraryFinder

    @property
    def artifact(self) -> str:
        return self.wrapper.interface.artifact


def plan_build(inputs: BuildInputs, context: Context) -> BuildPlan:
    job, custom, operators = inputs.job, inputs.custom, inputs.own_operators
    libtorch, triple = probe_step(job.request, inputs.source, context)
    if job.cuda_arch and not libtorch.variant.cuda:
        raise InputError(f"{libtorch} has no GPU code for --cuda-arch.", "Choose a CUDA --variant.")
    if job.cuda_jlls:
        require_jlls_for(libtorch)
    with context.progress.step(f"Generate the wrapper for {libtorch}"):
        finder = LibraryFinder(libtorch, context, job.cuda_paths, job.cuda_omit, job.cuda_libs)
        libraries, omission = finder.in_archive(), finder.omission
        licenses = collect_licenses(
            libtorch, inputs.license, () if job.split else libraries, context, job.is_for_others
        )
        licenses = replace(
            licenses,
            files=licenses.files | (custom.licenses if custom else operators.licenses),
            warnings=(
                *licenses.warnings,
                *(w for each in operators.prebuilt for w in each.warnings),
            ),
        )
        for each in operators.prebuilt:
            require_fit(each, libtorch, libraries)
        wrapper = generate(
            load_interface(job.api),
            libtorch,
            libraries,
            licenses.files,
            custom,
            omission.sources,
            omission.redirects,
            operators.sources,
        )
        libtorch.tree.provide("include")
        for name in filter(libtorch.tree.has, system_of(triple).files_to_link(libraries)):
            libtorch.tree.path(name)
    return BuildPlan(inputs, libtorch, triple, wrapper, licenses, finder)


def plan_only(job: Job, context: Context) -> BuildPlan:
    """Plan a job that is not to be compiled, and pass on its warnings."""
    plan = plan_build(read_inputs(job, context, compiles=False), context)
    for warning in plan.licenses.warnings:
        context.progress.warn(warning)
    return plan
