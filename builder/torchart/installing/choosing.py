"""Which build `install` takes for a project on this machine."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from packaging.version import Version

from torchart.artifact.manifest import Manifest
from torchart.config.file import Config
from torchart.config.job import Job
from torchart.config.settings import OPTIONAL_LIBRARIES, Settings
from torchart.config.targets import one_target
from torchart.core.errors import InputError, UnavailableError
from torchart.core.files import files_below
from torchart.core.gpu import Architectures
from torchart.core.triple import Triple
from torchart.core.variant import CPU
from torchart.host.context import Context
from torchart.installing.beside_cuda import CudaInProject
from torchart.installing.julia_project import JuliaProject
from torchart.installing.variant_choice import (
    VariantChoice,
    describe_download,
    variants_for_this_machine,
)
from torchart.julia_packages.bindings import package_name
from torchart.julia_packages.loader_record import read_record
from torchart.libraries.nvidia.jlls import CUDNN_JLL, RUNTIME_JLL, admits
from torchart.libtorch.probe import OtherVariantError
from torchart.libtorch.request import parse_version
from torchart.pipeline.result import BuildResult
from torchart.pipeline.run import results_of


def _with_its_packages(project: JuliaProject, flags: Settings) -> Settings:
    """Ask for each package that the project has, so that none stays behind on another build."""
    folder = project.packages_folder
    for name in ("Torch_jll", "TorchCAPI_jll"):
        if files_below(folder / name) and not read_record(folder / name):
            raise InputError(f"{folder / name} was not written by torchart.", "Move it away.")
    if flags.api != "doeye_caml" or read_record(folder / "TorchCAPI_jll"):
        flags = replace(flags, api=None, split=True)
    return flags


def _require_room_for_wrapper(project: JuliaProject, api: str | None) -> None:
    """Refuse own sources in place of a wrapper that another of the project's packages calls."""
    users = [package_name("torch_c_api"), *(["TorchCAPI_jll"] if api == "doeye_caml" else [])]
    if user := next(filter(project.depends_on, users), None):
        raise InputError(
            f"The project's {user} needs the generated wrapper, which --wrapper would replace.",
            "To add operators of your own, give their folder as --operators. To replace the "
            "wrapper, run `torchart uninstall` first, or choose another --project.",
        )


def _release_of(project: JuliaProject) -> Version | None:
    release = read_record(project.packages_folder / "Torch_jll").get("release")
    return parse_version(str(release)) if release else None


def choose_jobs(
    project: JuliaProject, config: Config, flags: Settings, is_auto: bool, context: Context
) -> list[tuple[Job, VariantChoice]]:
    """Return the jobs that would do, best first."""
    asked_api = flags.api
    flags, cuda = _with_its_packages(project, flags), CudaInProject()
    if flags.variant != CPU:
        cuda = CudaInProject.find(project, context)
    if cuda.obstacle:
        context.progress.notice(f"--cuda-libs jll is not the default here: {cuda.obstacle}.")
    defaults = Settings(
        torch_version=_release_of(project), cuda_libs=cuda.cuda_libs, cuda_omit=OPTIONAL_LIBRARIES
    )
    job = one_target(config, flags, defaults).job
    if job.wrapper:
        _require_room_for_wrapper(project, asked_api)
    request = job.request
    if not Triple.host().with_tags(cxxstring_abi=None).matches(request.triple):
        raise InputError(
            f"`install` is for this machine, which {request.triple} is not.",
            "Leave --triple out, or use `torchart build` and `torchart jll`.",
        )
    is_given = flags.variant or (not is_auto and Settings.parse(config.settings).variant)
    if is_given or request.location:
        cuda.require_fit(request.variant, job.cuda_jlls)
        return [(job, VariantChoice(request.variant, "it was asked for"))]

    def job_for(choice: VariantChoice) -> Job:
        architectures = flags.cuda_arch if choice.driver else None
        return one_target(
            config, replace(flags, variant=choice.variant, cuda_arch=architectures), defaults
        ).job

    choices = variants_for_this_machine(replace(request, variant=None), context)
    jobs = [(job_for(choice), choice) for choice in choices if cuda.fits(choice.variant)]
    if cuda.toolkit == CPU:
        jobs = [(job, choice) for job, choice in jobs if not (choice.driver and job.cuda_jlls)]
    if len(jobs) == 1 < len(choices):
        toolkit = (cuda.toolkit or CPU).tag
        reason = f"no CUDA build fits the toolkit that {RUNTIME_JLL} has chosen ({toolkit})"
        return [(jobs[0][0], VariantChoice(CPU, reason))]
    return jobs


@contextmanager
def best_build(
    jobs: Sequence[tuple[Job, VariantChoice]], project: JuliaProject, context: Context
) -> Iterator[tuple[list[BuildResult], str]]:
    """Build the first job that can be fetched and that this machine can run."""
    unavailable, waiting = None, list(jobs)
    while waiting:
        job, choice = waiting.pop(0)
        if unavailable and choice.driver is None:
            # The CPU would be a poor answer to a network that is down.
            remedy = f"{unavailable.remedy} Or give --variant cpu."
            raise UnavailableError(unavailable.message, remedy)
        name = f"{choice.variant} variant" if choice.variant else "libtorch that --libtorch names"
        download = describe_download(job.request, context)
        context.progress.notice(f"Taking the {name}, as {choice.reason}. {download}")
        own = replace(job, is_for_others=False)
        with ExitStack() as held:
            try:
                results = held.enter_context(results_of(own, context.cache.root, context))
            except UnavailableError as error:
                if choice.driver is None:
                    raise
                context.progress.warn(error.message)
                unavailable = error
                continue
            except OtherVariantError as error:
                if choice.driver is None:
                    raise
                # A release that no table has may be for a CUDA that none has either.
                if error.found.cuda and choice.driver.has_major_version_for(error.found.cuda):
                    found = replace(job, request=replace(job.request, variant=error.found))
                    waiting.insert(0, (found, replace(choice, variant=error.found)))
                unavailable = UnavailableError(error.message, error.remedy)
                continue
            if obstacle := _older_cudnn(results[0].manifest, project):
                context.progress.warn(f"{obstacle}, so the build brings its own.")
                waiting.insert(0, (replace(job, cuda_jlls=False), choice))
                continue
            if _can_run(results[0].manifest, choice):
                yield results, choice.reason
                return
        context.progress.warn(f"The {choice.variant} build has no code for this machine's GPU.")


def _older_cudnn(manifest: Manifest, project: JuliaProject) -> str | None:
    needed, present = (
        manifest.jlls.get(CUDNN_JLL),
        project.entries.get(CUDNN_JLL, {}).get("version"),
    )
    if needed and present and not admits(needed, present):
        return f"The project has {CUDNN_JLL} {present}, and libtorch needs {needed}"
    return None


def _can_run(manifest: Manifest, choice: VariantChoice) -> bool:
    if choice.driver is None or manifest.variant.cuda is None:
        return True
    listed = manifest.gpu_architectures
    codes = Architectures.parse(";".join(listed)).codes if listed else ()
    return choice.driver.gpus_served(manifest.variant.cuda, codes) > 0
