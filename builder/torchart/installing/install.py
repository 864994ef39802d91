"""Making Torch_jll, TorchCAPI_jll and LibTorchCApi usable in a Julia project."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import tomlkit

from torchart.artifact.entry import Entry
from torchart.config.file import Config
from torchart.config.settings import Settings
from torchart.core.changes import changing
from torchart.core.files import as_text
from torchart.host.context import Context
from torchart.installing.choosing import best_build, choose_jobs
from torchart.installing.gpu_trial import try_gpu
from torchart.installing.julia_project import JuliaProject
from torchart.installing.record import PACKAGES, RECORD, InstallRecord
from torchart.installing.resolving import with_packages
from torchart.julia_packages.bindings import package_name, plan_bindings, sources_of
from torchart.julia_packages.builds import PlatformBuild
from torchart.julia_packages.jll import plan_jll
from torchart.julia_packages.package import PackagePlan, WrittenPackage
from torchart.pipeline.result import BuildResult
from torchart.verifying.entries import CheckedEntry


@dataclass(frozen=True)
class Installation:
    """What `install` put into a project.

    `changed` is false if the project was as it should be already. For a CUDA build, `gpu` says
    what was computed on the GPU, or why nothing was.
    """

    project: Path
    torch_version: str
    variant: str
    reason: str
    packages: list[WrittenPackage]
    changed: bool
    gpu: str | None = None

    @property
    def packages_folder(self) -> Path:
        return self.project / PACKAGES


def install(
    path: Path,
    config: Config,
    flags: Settings,
    is_auto: bool,
    context: Context,
    force: bool = False,
) -> Installation:
    """Build or reuse the artifacts, and add their packages to the project at `path`.

    The variant is chosen for this machine if `is_auto`, or if nothing else says which it is.
    """
    project = JuliaProject.open(path, context)
    for warning in project.manifest_warnings():
        context.progress.warn(warning)
    jobs = choose_jobs(project, config, flags, is_auto, context)
    with (
        context.cache.lock(f"project {project.folder}"),
        best_build(jobs, project, context) as (results, reason),
    ):
        return replace(add_results(results, project, context, force), reason=reason)


def add_results(
    results: Sequence[BuildResult], project: JuliaProject, context: Context, force: bool = False
) -> Installation:
    """Add a package for each result, Torch first, and try them. If that fails, nothing changes."""
    step, folder, manifest = context.progress.step, project.folder / PACKAGES, results[0].manifest
    record = InstallRecord.read(folder) or _first_record(project)
    plans = [record.with_stale(plan) for plan in _plans(results, project)]
    files: dict[Path, bytes | None] = {folder / RECORD: record.after(plans).encode()}
    plans = plans if force else [record.sparing_edits(plan, context.progress) for plan in plans]
    for plan in plans:
        files |= plan.changes
        for warning in plan.warnings:
            context.progress.warn(warning)
    packages = [plan.report for plan in plans]
    projects = {plan.folder: plan.files["Project.toml"] for plan in plans}
    parsed = {each: tomlkit.parse(as_text(text)) for each, text in projects.items()}
    needs_pkg = not project.is_resolved_with(parsed)
    needs_pkg |= any("Project.toml" in each.changed for each in packages)
    tarballs = [tarball for result in results for tarball in result.tarballs.values()]
    with (
        step("Unpack the artifacts, and resolve the project"),
        project.unpacking(tarballs, context),
    ):
        files |= with_packages(project, projects, context) if needs_pkg else {}
    with changing(files, folder):
        with step("Load the packages in Julia"):
            bound_in = [path for path in files if path.name == "Artifacts.toml"]
            project.load([plan.name for plan in plans], bound_in, context)
        gpu = try_gpu(project, manifest, context)
    changed = needs_pkg or any(each.changed or each.removed for each in packages)
    variant = str(manifest.variant)
    return Installation(project.folder, manifest.torch_version, variant, "", packages, changed, gpu)


def _first_record(project: JuliaProject) -> InstallRecord:
    """Note what the project has before the first install, for `uninstall` to leave."""
    if (project.folder / PACKAGES).exists():
        return InstallRecord()
    own = project.project
    deps = [name for name in own.get("deps", {}) if name.startswith(("Torch", "LibTorch"))]
    tables = [table for table in ("deps", "sources") if table in own]
    return InstallRecord({}, deps, tables if project.project_file.exists() else None)


def _plans(results: Sequence[BuildResult], project: JuliaProject) -> list[PackagePlan]:
    """Plan packages with no URLs, as the cache's would hold only here and until it is cleaned."""
    plans = []
    for result in results:
        manifest = result.manifest
        parts = [
            CheckedEntry(
                Entry(name, manifest.triple, tarball.tree_hash, ()), tarball.path, None, ()
            )
            for name, tarball in result.tarballs.items()
        ]
        build = PlatformBuild(manifest, parts, results[0].manifest if manifest.is_split else None)
        plans.append(plan_jll([build], project.folder / PACKAGES / f"{manifest.name}_jll"))
        if manifest.is_split and sources_of(build):
            folder = project.folder / PACKAGES / package_name(manifest.api)
            plans.append(plan_bindings([build], folder))
    return plans
