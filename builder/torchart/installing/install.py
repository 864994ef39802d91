"""Making Torch_jll, TorchCAPI_jll and LibTorchCApi usable in a Julia project."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tomlkit

from torchart.artifact.entry import Entry
from torchart.config.file import Config
from torchart.config.settings import Settings
from torchart.core.changes import changing
from torchart.core.errors import InputError
from torchart.core.files import as_text
from torchart.host.context import Context
from torchart.installing.choosing import best_build, choose_jobs
from torchart.installing.depot import unpacking
from torchart.installing.gpu_trial import try_gpu
from torchart.installing.julia_project import JuliaProject
from torchart.installing.record import PACKAGES, RECORD, InstallRecord
from torchart.installing.remembering import to_remember, with_remembered
from torchart.installing.resolving import with_packages
from torchart.julia_packages.bindings import package_name, plan_bindings, sources_of
from torchart.julia_packages.builds import PlatformBuild
from torchart.julia_packages.jll import plan_jll
from torchart.julia_packages.loader_record import operators_of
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
    packages_folder: Path
    gpu: str | None = None


def install(
    path: Path,
    config: Config,
    given: Mapping[str, Any],
    context: Context,
    force: bool = False,
    forget: bool = False,
) -> Installation:
    """Build or reuse the artifacts, and add their packages to the project at `path`.

    The variant is chosen for this machine if it is given as auto, or if nothing says which it is.
    """
    _flags_of(given)
    project = JuliaProject.open(path, context)
    for warning in project.manifest_warnings():
        context.progress.warn(warning)
    folder = project.packages_folder
    asked = {} if forget else (InstallRecord.read(folder) or InstallRecord()).asked
    options = with_remembered(given, asked, folder.parent, context.progress)
    flags, is_auto = _flags_of(options)
    jobs = choose_jobs(project, config, flags, is_auto, context)
    if not (forget or jobs[0][0].operators) and (had := operators_of(folder / "Torch_jll")):
        raise InputError(
            f"The project has the operators of {', '.join(had)}, and nothing says where they are.",
            "Give --operators again, or give --forget to drop them.",
        )
    asked = to_remember(options, folder.parent)
    with (
        context.cache.lock(f"project {project.manifest_file.parent.resolve()}"),
        best_build(jobs, project, context) as (results, reason),
    ):
        return replace(add_results(results, project, context, force, asked), reason=reason)


def _flags_of(options: Mapping[str, Any]) -> tuple[Settings, bool]:
    is_auto = str(options.get("variant")).strip().lower() == "auto"
    return Settings.parse({**options, "variant": None} if is_auto else options), is_auto


def add_results(
    results: Sequence[BuildResult],
    project: JuliaProject,
    context: Context,
    force: bool = False,
    asked: Mapping[str, Any] | None = None,
) -> Installation:
    """Add a package for each result, Torch first, and try them. If that fails, nothing changes."""
    step, folder, manifest = context.progress.step, project.packages_folder, results[0].manifest
    own = project.folder / PACKAGES
    earlier, own_record = (
        InstallRecord.read(folder),
        InstallRecord.read(own) or _first_record(project),
    )
    record = replace(
        earlier or (own_record if folder == own else InstallRecord()), asked=asked or {}
    )
    plans = [record.with_stale(plan) for plan in _plans(results, project)]
    files: dict[Path, bytes | None] = {own / RECORD: own_record.encode()}
    files[folder / RECORD] = record.after(plans).encode()
    files |= {} if earlier or force else _copies_of_unrecorded(plans, folder, context)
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
        unpacking(project.lacking(tarballs, context)),
    ):
        files |= with_packages(project, projects, context) if needs_pkg else {}
    with changing(files, folder):
        with step("Load the packages in Julia"):
            bound_in = [path for path in files if path.name == "Artifacts.toml"]
            project.load([plan.name for plan in plans], bound_in, context)
        gpu = try_gpu(project, manifest, context)
    changed = needs_pkg or any(each.changed or each.removed for each in packages)
    variant = str(manifest.variant)
    return Installation(
        project.folder, manifest.torch_version, variant, "", packages, changed, folder, gpu
    )


def _copies_of_unrecorded(
    plans: Sequence[PackagePlan], folder: Path, context: Context
) -> dict[Path, bytes]:
    """Without a record, which torchart 0.2.0 kept none of, any file may have the user's edits."""
    changing = [path for plan in plans for path in plan.changes if path.is_file()]
    copies = folder / "earlier"
    if changing:
        context.progress.notice(
            f"The files that are replaced are kept in {copies}, in case you have edited one."
        )
    return {copies / path.relative_to(folder): path.read_bytes() for path in changing}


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
        plans.append(plan_jll([build], project.packages_folder / f"{manifest.name}_jll"))
        if manifest.is_split and sources_of(build):
            folder = project.packages_folder / package_name(manifest.api)
            plans.append(plan_bindings([build], folder))
    return plans
