"""Making Torch_jll and TorchCAPI_jll usable in a Julia project."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from torchart.artifact.entry import Entry
from torchart.checks.entries import CheckedEntry
from torchart.config.file import Config
from torchart.config.job import Job
from torchart.config.targets import Settings, one_target
from torchart.core.errors import InputError, UnavailableError
from torchart.core.files import files_below, restored_on_failure
from torchart.core.gpu import Architectures
from torchart.core.triple import Triple
from torchart.core.variant import Variant
from torchart.host.context import Context
from torchart.pipeline.result import BuildResult
from torchart.pipeline.run import make
from torchart.release.jll import Jll, JllPlan, apply_plan, plan_jll, read_record
from torchart.release.julia_project import JuliaProject
from torchart.release.variant_choice import (
    VariantChoice,
    describe_download,
    variants_for_this_machine,
)

# The folder of the packages, inside the project.
PACKAGES = "torchart-packages"


@dataclass(frozen=True)
class Installation:
    """`changed` is false if the project was as it should be already."""

    project: Path
    torch_version: str
    variant: str
    reason: str
    packages: list[Jll]
    changed: bool


def install(path: Path, config: Config, flags: Settings, context: Context) -> Installation:
    """Build or reuse the artifacts, and add their packages to the project at `path`."""
    project = JuliaProject.open(path, context)
    with (
        context.cache.lock(f"project {project.folder}"),
        _best_build(_jobs(project, config, flags, context), context) as (products, reason),
    ):
        packages, changed = install_results(products, project, context)
    manifest = products[0].manifest
    return Installation(
        project.folder, manifest["torch_version"], manifest["variant"], reason, packages, changed
    )


def install_results(
    products: Sequence[BuildResult], project: JuliaProject, context: Context
) -> tuple[list[Jll], bool]:
    """Write a package for each product, Torch first. Also says whether the project changed."""
    step, plans = context.progress.step, _plans(products, project)
    paths = {plan.name: f"{PACKAGES}/{plan.name}" for plan in plans}
    with step("Put the artifacts into Julia's depot"):
        tarballs = [tarball for product in products for tarball in product.tarballs.values()]
        project.install_artifacts(tarballs, context)
    files = [plan.folder / name for plan in plans for name in (*plan.files, *plan.stale)]
    own = (project.project_file, project.manifest_file)
    with restored_on_failure([*own, *files]):
        packages = [apply_plan(plan) for plan in plans]
        is_added = all(project.has(plan.name, plan.version, paths[plan.name]) for plan in plans)
        needs_pkg = not is_added or any("Project.toml" in each.changed for each in packages)
        if needs_pkg:
            with step(f"Add {' and '.join(paths)} to {project.folder}"):
                project.develop(paths, context)
        with step("Load them in Julia"):
            project.load(list(paths), context)
    return packages, needs_pkg or any(each.changed or each.removed for each in packages)


def _jobs(
    project: JuliaProject, config: Config, flags: Settings, context: Context
) -> list[tuple[Job, VariantChoice]]:
    """Return the jobs that would do, best first."""
    folder = project.folder / PACKAGES
    for name in ("Torch_jll", "TorchCAPI_jll"):
        if files_below(folder / name) and not read_record(folder / name):
            raise InputError(f"{folder / name} was not written by torchart.", "Move it away.")
    given = {key: value for key, value in flags.items() if value is not None}
    # A TorchCAPI_jll that the project has must move on together with Torch_jll.
    is_split = given.pop("api", None) != "doeye_caml" or bool(read_record(folder / "TorchCAPI_jll"))
    given |= {"split": True} if is_split else {"api": "doeye_caml"}
    if not {"torch_version", "libtorch"} & {*given, *config.settings}:
        given["torch_version"] = read_record(folder / "Torch_jll").get("release")

    asked = given.get("variant", config.settings.get("variant", "auto"))
    is_auto = asked.strip().lower() == "auto"
    if is_auto:
        given.pop("variant", None)
        config = replace(
            config, settings={k: v for k, v in config.settings.items() if k != "variant"}
        )
    # GPU architectures are for a CUDA build, which `auto` may not take.
    request = one_target(config, given | {"cuda_arch": None}).job.request
    if not Triple.host().with_tags(cxxstring_abi=None).matches(request.triple):
        raise InputError(
            f"`install` is for this machine, which {request.triple} is not.",
            "Leave --triple out, or use `torchart build` and `torchart jll`.",
        )
    is_implied = any(
        mark in str(given.get(key)) for key, mark in (("torch_version", "+"), ("triple", "cuda+"))
    )
    if not is_auto or is_implied or request.location:
        reason = "that is what --libtorch holds" if request.variant is None else "it was asked for"
        return [(one_target(config, given).job, VariantChoice(request.variant, reason))]
    jobs = []
    for choice in variants_for_this_machine(request, context):
        chosen = given | {"variant": str(choice.variant)}
        jobs.append(
            (
                one_target(config, chosen | ({} if choice.driver else {"cuda_arch": None})).job,
                choice,
            )
        )
    return jobs


@contextmanager
def _best_build(
    jobs: Sequence[tuple[Job, VariantChoice]], context: Context
) -> Iterator[tuple[list[BuildResult], str]]:
    """Build the first job that can be fetched and that this machine can run."""
    unavailable = None
    for job, choice in jobs:
        if unavailable and choice.driver is None:
            # The CPU would be a poor answer to a network that is down.
            remedy = f"{unavailable.remedy} Or give --variant cpu."
            raise UnavailableError(unavailable.message, remedy)
        name = choice.variant or f"variant of {Path(job.request.location or '').name}"
        context.progress.notice(
            f"Taking the {name}{' variant' if choice.variant else ''}, as {choice.reason}. "
            + describe_download(job.request, context)
        )
        with ExitStack() as held:
            try:
                results = held.enter_context(make(job, context.cache.root, context))
            except UnavailableError as error:
                if choice.driver is None:
                    raise
                context.progress.warn(error.message)
                unavailable = error
                continue
            products = [made.product for made in results]
            if _can_run(products[0], choice):
                yield products, choice.reason
                return
        context.progress.warn(f"The {choice.variant} build has no code for this machine's GPU.")


def _can_run(product: BuildResult, choice: VariantChoice) -> bool:
    cuda = Variant.parse(product.manifest["variant"]).cuda
    if choice.driver is None or cuda is None:
        return True
    listed = product.manifest["gpu_architectures"]
    codes = Architectures.parse(";".join(listed)).codes if listed else ()
    return choice.driver.gpus_served(cuda, codes) > 0


def _plans(products: Sequence[BuildResult], project: JuliaProject) -> list[JllPlan]:
    """The entries get no URL, as the cache's would hold only here and until it is cleaned."""
    plans, base = [], None
    for product in products:
        triple = Triple.parse(product.manifest["triple"])
        main, *others = (
            CheckedEntry(Entry(name, triple, tarball.tree_hash, ()), tarball.path, {}, ())
            for name, tarball in product.tarballs.items()
        )
        base = main = replace(main, manifest=product.manifest, base=base)
        folder = project.folder / PACKAGES / f"{main.entry.name}_jll"
        plans.append(plan_jll([[main, *others]], folder))
    return plans
