"""A JLL package: a loader, with the name and the versions of the registered one."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from torchart.julia_packages.builds import Builds
from torchart.julia_packages.history import Released
from torchart.julia_packages.jll_bounds import CudaBounds, settle_bounds
from torchart.julia_packages.jll_project import jll_uuid, project_toml, read_project
from torchart.julia_packages.jll_version import Choice, JllVersion, choose_version
from torchart.julia_packages.loader import Loader
from torchart.julia_packages.loader_record import RECORD, jlls_beside
from torchart.julia_packages.package import PackagePlan
from torchart.julia_packages.takeover import Leftovers, leftovers_in

JLL_UUIDS = [jll_uuid("Torch_jll"), jll_uuid("TorchCAPI_jll")]


def plan_jll(builds: Builds, folder: Path, version: str | None = None) -> PackagePlan:
    """Work out the package without writing it. Entries with no download make a local package.

    `version` is what --jll-version gives.
    """
    main = builds[0].manifest
    name, release = f"{main.name}_jll", main.torch_version
    choosers = JLL_UUIDS if main.is_split or name == "Torch_jll" else [jll_uuid(name)]
    loader = Loader(builds, folder, name, jll_uuid(name), name, choosers)
    project, earlier = read_project(folder, name, loader.uuid), loader.earlier
    # A local package is never registered, so a rising +N would only churn the project's manifest.
    current = None if loader.is_local else JllVersion.read(project.data.get("version"))
    released = {} if loader.is_local else Released(folder).toml("Project.toml")
    spent = JllVersion.read(released.get("version"))
    if spent and _hashes(loader.described) == _hashes(
        Released(folder).toml(RECORD).get("builds", [])
    ):
        spent = None
    choice = choose_version(main.name, release, version, current, earlier.get("version"), spent)

    base_line = _base_line(folder, release) if main.is_split else None
    bounds = settle_bounds(loader.cuda_jlls, project.data.get("compat", {}), earlier)
    # Project.toml goes first: if a run is cut short, the next errs towards a higher number.
    files = {
        "Project.toml": project_toml(
            project, name, str(choice.version), base_line, bounds.compat, loader.julia
        ),
        **loader.files(loader.render("markdown/jll_readme.md.j2"), {"version": choice.kept}),
    }
    leftovers = leftovers_in(folder)
    warnings = [*choice.warnings, *loader.warnings, *_losses(loader, leftovers), *bounds.warnings]
    warnings += _moved_bounds(bounds, released, choice)
    if choice.kept and version is None and earlier.get("release") != release:
        warnings.append(
            f"{name} stays at {choice.kept} although libtorch is now {release}. A registry needs "
            "another X.Y.Z for that: give one with --jll-version."
        )
    stale = [*leftovers.files, *loader.stale]
    return PackagePlan(folder, name, str(choice.version), files, stale, warnings, loader.lost)


def _losses(loader: Loader, leftovers: Leftovers) -> Iterator[str]:
    name, kept = loader.name, {f"lib{loader.main.api}", "libtorch", "libtorch_cpu"}
    for product in sorted(leftovers.products - kept):
        yield f"{name} no longer has the product {product}."
    was_whole = name == "Torch_jll" and "libtorch_cpu" in leftovers.products
    if (loader.earlier.get("headers") or was_whole) and not loader.has_headers:
        yield (
            f"{name} had libtorch's headers and CMake files, which packages may build against. "
            "To keep them, build with --with-headers."
        )


def _moved_bounds(bounds: CudaBounds, released: Mapping[str, Any], choice: Choice) -> Iterator[str]:
    is_same_line = released.get("version", "").startswith(f"{choice.version.line}+")
    before = released.get("compat", {}) if is_same_line else {}
    if moved := [jll for jll, new in bounds.compat.items() if new and before.get(jll, new) != new]:
        yield (
            f"The bound on {', '.join(moved)} changes. A registry takes that only with another "
            "X.Y.Z, so give one with --jll-version."
        )


def _hashes(builds: Sequence[Mapping[str, Any]]) -> dict[object, object]:
    """Return each platform's tree hash.

    A main artifact's hash covers those split off from it. A new URL is no new artifact.
    """
    return {build.get("triple"): build.get("tree_hash") for build in builds}


def _base_line(folder: Path, release: str) -> str:
    """Return the X.Y.Z of the Torch_jll to depend on.

    Torch_jll has libtorch's release as its version, unless the one beside `folder` says not.
    """
    records = (record for _, record in jlls_beside(folder, "Torch_jll", release))
    return str(next(records, {}).get("version", release))
