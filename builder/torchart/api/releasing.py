"""Getting artifacts to their users: a project, a JLL, a registry, a recipe or a release."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torchart.api.common import Location, configured, function_of, load_config, settings_for
from torchart.artifact.entry import Entry
from torchart.config.settings import OPTIONAL_LIBRARIES, Settings
from torchart.config.targets import all_targets, destination_for, one_target
from torchart.core.changes import change
from torchart.core.errors import InputError, only_torchart_errors
from torchart.core.files import require_new, require_writable
from torchart.host.context import Context
from torchart.installing import install as installing
from torchart.installing import uninstall as uninstalling
from torchart.installing.install import Installation
from torchart.installing.julia_project import folder_of
from torchart.installing.uninstall import Removal
from torchart.julia_packages.bindings import interface_of_bindings, plan_bindings
from torchart.julia_packages.builds import BoundBuilds, Builds
from torchart.julia_packages.jll import plan_jll
from torchart.julia_packages.jll_project import interface_of_jll
from torchart.julia_packages.loader import warn_of_urls
from torchart.julia_packages.package import WrittenPackage, apply_plan
from torchart.julia_packages.standalone import plan_standalone
from torchart.publishing import merge as merging
from torchart.publishing import publish as publishing
from torchart.publishing import registry
from torchart.publishing.publish import Publication
from torchart.publishing.pushed_package import PushedPackage
from torchart.publishing.registry import Registered
from torchart.publishing.workflow import Delivery as Delivery
from torchart.publishing.workflow import for_every_system, render_watch, render_workflow
from torchart.yggdrasil import recipe


@dataclass(frozen=True)
class WrittenRecipe:
    """A recipe's folder, and the title and the file of its pull request."""

    recipe: Path
    title: str
    body: Path
    notes: list[str]
    # The clone that has the commit of its sources, if that is not pushed yet.
    to_push: Path | None
    # How it differs from the recipe that it has replaced.
    diff: list[str]
    # The Torch recipe of a split pair, which has to be merged first.
    base: WrittenRecipe | None = None


@function_of("install")
def install(
    project: Location | None = None,
    *,
    force: bool = False,
    forget: bool = False,
    config: Location | None = None,
    update_lock: bool = False,
    context: Context | None = None,
    **options: Any,
) -> Installation:
    """Build Torch_jll, TorchCAPI_jll and LibTorchCApi, and add them to a Julia project."""
    settings, context = configured(config, update_lock, context)
    return installing.install(folder_of(project), settings, options, context, force, forget)


@only_torchart_errors()
def uninstall(project: Location | None = None, *, context: Context | None = None) -> Removal:
    """Take out of a Julia project what `install` has put in."""
    return uninstalling.uninstall(folder_of(project), context or Context())


@function_of("jll")
def write_jll(
    out: Location,
    *,
    jll_version: str | None = None,
    config: Location | None = None,
    context: Context | None = None,
    **options: Any,
) -> WrittenPackage:
    """Write or update the JLL package in `out`, for the builds that Artifacts.toml binds."""
    context, folder = context or Context(), Path(out)
    bound, chosen = _bound_builds("jll", config, options, context)
    builds = bound.of(chosen, if_both=interface_of_jll(folder))
    with context.cache.lock(f"package {folder.resolve()}"):
        package = apply_plan(plan_jll(builds, folder, jll_version), context.progress)
    warn_of_urls(builds, context)
    return package


@function_of("bindings")
def write_bindings(
    out: Location,
    *,
    standalone: bool = False,
    package_version: str | None = None,
    config: Location | None = None,
    context: Context | None = None,
    **options: Any,
) -> WrittenPackage:
    """Write or update the package of the Julia bindings in `out`, for the bound builds."""
    context, folder = context or Context(), Path(out)
    require_writable(folder, "--out", is_folder=True)
    bound, chosen = _bound_builds("bindings", config, options, context)
    read, plan = (bound.whole, plan_standalone) if standalone else (bound.of, plan_bindings)
    builds = read(chosen, interface_of_bindings(folder))
    with context.cache.lock(f"package {folder.resolve()}"):
        package = apply_plan(plan(builds, folder, package_version), context.progress)
    if standalone:
        warn_of_urls(builds, context)
    return package


@function_of("recipe")
def write_recipe(
    out: Location,
    *,
    since: str | None = None,
    jll_version: str | None = None,
    wrapper_repo: Location | None = None,
    diff: bool = False,
    force: bool = False,
    config: Location | None = None,
    update_lock: bool = False,
    context: Context | None = None,
    **options: Any,
) -> WrittenRecipe:
    """Write a Yggdrasil recipe and its pull request below `out`. Only `force` replaces another."""
    settings, context = configured(config, update_lock, context)
    flags = Settings.parse(options)
    is_matrix = settings.targets and flags.libtorch is None
    defaults = Settings(cuda_omit=OPTIONAL_LIBRARIES)
    targets = (
        all_targets(settings, flags, defaults)
        if is_matrix
        else [one_target(settings, flags, defaults)]
    )
    clone = None if wrapper_repo is None else Path(wrapper_repo)
    made = recipe.make_recipes(
        targets, Path(out), recipe.Choices(since, jll_version, clone), context
    )
    diffs = [(each, each.differences) for each in made]
    for note in recipe.notes_on(made):
        context.progress.warn(note)
    refusal = [
        line
        for each, lines in diffs
        if lines
        for line in (f"{each.folder} holds another recipe.", *lines * diff)
    ]
    if refusal and not force:
        remedy = "Replace it with --force." + " --diff shows what would change." * (not diff)
        raise InputError("\n".join(refusal), remedy)
    recipe.write_recipes(made)
    written = None
    for each, lines in diffs:
        to_push = clone if each.committed and not each.committed.is_pushed else None
        notes = recipe.notes_on([each])
        written = WrittenRecipe(
            each.folder, each.title, each.body_path, notes, to_push, lines, written
        )
    assert written
    return written


@function_of("publish")
def publish(
    repo: str | None = None,
    *,
    packages: Sequence[Location] = (),
    standalone: Location | None = None,
    build_number: int | None = None,
    draft: bool = False,
    allow_nvidia: bool = False,
    drop_platforms: bool = False,
    dry_run: bool = False,
    config: Location | None = None,
    context: Context | None = None,
    **options: Any,
) -> list[Publication]:
    """Publish the tarballs on GitHub, one release per artifact. `packages` is what --jll gives."""
    context, pushed = context or Context(), [PushedPackage(Path(each)) for each in packages]
    if standalone is not None:
        if pushed:
            raise InputError("The standalone package needs no JLL.", "Leave out --jll.")
        pushed = [PushedPackage(Path(standalone), is_standalone=True)]
    repositories = {each: publishing.repository_of(repo, each) for each in [*pushed] or (None,)}
    if pushed and build_number is not None:
        raise InputError("With a package, the tag has its version.", "Leave out --build-number.")
    bound, chosen = _bound_builds("publish", config, options, context)
    work: list[tuple[Builds, PushedPackage | None]] = [
        (package.builds_among(bound, chosen), package) for package in pushed
    ]
    work = work or [(builds, None) for builds in bound.of_each(chosen)]
    work.sort(key=lambda each: each[0][0].manifest.is_split)
    for builds, package in work:
        publishing.require_publishable(builds, allow_nvidia)
        if package and not drop_platforms:
            publishing.require_nothing_dropped(builds, package)
    toml, number = None if dry_run else bound.path, build_number or 0
    return [
        publishing.publish(builds, repositories[package], number, toml, context, package, draft)
        for builds, package in work
    ]


def _bound_builds(
    command: str, config: Location | None, options: Mapping[str, Any], context: Context
) -> tuple[BoundBuilds, str | None]:
    """Return the builds that the options leave to choose from, and the interface that they name."""
    given = settings_for(command, options)
    where = destination_for(load_config(config), given.out, given.artifacts_toml)
    return BoundBuilds(where, options.get("torch_version"), context), given.api


def register(
    packages: Sequence[Path], folder: Path, repo: str | None, context: Context
) -> list[Registered]:
    return registry.register(packages, folder, repo, context)


def merge(
    files: Sequence[Path], context: Context, artifacts_toml: Path | None, config: Path | None
) -> tuple[Path, list[Entry]]:
    """Bind the entries of several files in one, and return that file with them."""
    target = destination_for(load_config(config), None, artifacts_toml).artifacts_toml
    return target, merging.merge(files, target, context)


def write_workflow(
    out: Path,
    requirement: str | None,
    delivery: Delivery,
    watch: bool,
    config: Path | None,
    force: bool,
) -> list[str]:
    """Write the GitHub Actions workflow for torchart.yaml, and return its targets."""
    settings = load_config(config)
    targets = all_targets(settings, Settings())
    targets = for_every_system(targets, settings) if delivery.standalone else targets
    path = Path(os.path.relpath(settings.path or ""))
    files = {out: render_workflow(targets, path, requirement, delivery)}
    if watch:
        files[out.with_stem(f"{out.stem}-watch")] = render_watch(targets, path, requirement)
    for file, content in files.items():
        require_new(file, content, force)
    change(files)
    return [*map(str, targets)]
