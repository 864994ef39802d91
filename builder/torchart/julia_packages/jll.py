"""Writing a JLL package, or bringing one up to date."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomlkit

from torchart.artifact.artifacts_toml import ArtifactsToml
from torchart.artifact.entry import Entry
from torchart.artifact.manifest import Manifest
from torchart.binary.min_versions import highest_floors
from torchart.core.errors import InputError
from torchart.core.files import read_text
from torchart.core.resources import JULIA, LICENSE, render
from torchart.core.toml_file import TomlFile
from torchart.core.urls import local_path, redact
from torchart.host.context import Context
from torchart.host.download import is_dead
from torchart.host.progress import Progress
from torchart.julia_packages.builds import Builds, PlatformBuild
from torchart.julia_packages.history import Released
from torchart.julia_packages.jll_bounds import settle_bounds
from torchart.julia_packages.jll_project import (
    MEND,
    OLDEST_JULIA,
    jll_uuid,
    project_toml,
    read_project,
)
from torchart.julia_packages.jll_version import JllVersion, choose_version
from torchart.julia_packages.package import PackagePlan, WrittenPackage, apply_plan
from torchart.julia_packages.takeover import is_binarybuilders_readme, leftovers_in
from torchart.libraries.nvidia.jlls import CUDNN_JLL, common_bounds
from torchart.libraries.nvidia.rules import is_nvidias, julia_of_jlls, whole_of
from torchart.verifying.entries import CheckedEntry

BUILDS_FORMAT = 1

_SHARED_SOURCES = (
    "builds.jl",
    "driver.jl",
    "selection.jl",
    "cuda_report.jl",
    "cuda_jlls.jl",
    "artifacts.jl",
    "products.jl",
)
_WHOLE_SOURCES, _SPLIT_SOURCES = ("other_libtorch.jl", "loading.jl"), ("loading_split.jl",)
# The two READMEs that torchart 0.1.0 wrote with no record in builds.toml.
_UNRECORDED_READMES = (
    "91f2a38d1ec5075083f859e510804a6a3f37d9b3545e65acdd553164ab12f6b6",
    "23453c09a73fd6b5b15f437b86553ddca5af57510adc5961f2f63ce3c5f896ee",
)


def write_jll(
    builds: Builds, folder: Path, progress: Progress, version: str | None = None
) -> WrittenPackage:
    """Write the package for these builds. `version` is what --jll-version gives."""
    plan = plan_jll(builds, folder, version)
    for warning in plan.warnings:
        progress.warn(warning)
    if any(map(local_path, _urls(builds))):
        progress.notice(
            "It has file:// URLs, so it works only here. `torchart publish` changes that."
        )
    return apply_plan(plan)


def warn_of_dead_urls(builds: Builds, context: Context) -> None:
    for url in _urls(builds):
        if is_dead(url, context):
            context.progress.warn(
                f"{redact(url)} leads to no file yet. Upload it before you share the package."
            )


def plan_jll(builds: Builds, folder: Path, version: str | None = None) -> PackagePlan:
    """Work out the package without writing it. Entries with no download make a local package."""
    main = builds[0].manifest
    artifact, release = main.name, main.torch_version
    name = f"{artifact}_jll"
    project, earlier = read_project(folder, name, jll_uuid(name)), read_record(folder)
    described = sorted(map(_describe, builds), key=lambda build: build["triple"])
    is_local = not builds[0].parts[0].entry.downloads
    # A local package is never registered, so a rising +N would only churn the project's manifest.
    current = None if is_local else JllVersion.read(project.data.get("version"))
    released = {} if is_local else Released(folder).toml("Project.toml")
    spent = JllVersion.read(released.get("version"))
    if spent and _hashes(described) == _hashes(_released_builds(folder)):
        spent = None
    choice = choose_version(artifact, release, version, current, earlier.get("version"), spent)

    own_sources = _SPLIT_SOURCES if main.is_split else _WHOLE_SOURCES
    library = f"lib{main.api}"
    choosers = ["Torch_jll", "TorchCAPI_jll"] if main.is_split or name == "Torch_jll" else [name]
    cuda_jlls = common_bounds(build.manifest.jlls for build in builds)
    has_jlls = any((build.base or build.manifest).jlls for build in builds)
    julia = julia_of_jlls() if has_jlls else OLDEST_JULIA
    values = {
        "julia": julia,
        "cuda_jlls": cuda_jlls,
        "name": name,
        "artifact": artifact,
        "uuid": jll_uuid(name),
        "library": library,
        "release": release,
        "is_split": main.is_split,
        "is_local": is_local,
        "builds": described,
        "choosers": [*map(jll_uuid, choosers)],
        "parts": ["names.jl", *_SHARED_SOURCES, *own_sources],
    }
    readme = render("markdown/jll_readme.md.j2", **values)
    record = {"format": BUILDS_FORMAT, "release": release, "readme": _digest(readme.decode())}
    record |= {"version": choice.kept} if choice.kept else {}
    record |= {"jlls": list(cuda_jlls), "bounds": cuda_jlls} if cuda_jlls else {}
    has_headers = all(build.manifest.provenance.options.get("with_headers") for build in builds)
    record |= {"headers": True} if has_headers else {}
    header = "# What each build holds and needs. Generated by torchart.\n"
    artifacts_toml, lost = _artifacts_toml(builds, folder / "Artifacts.toml", earlier)
    base_line = _base_line(folder, release) if main.is_split else None
    bounds = settle_bounds(cuda_jlls, project.data.get("compat", {}), earlier)
    copied = [*(f"src/{n}" for n in (*_SHARED_SOURCES, *own_sources)), ".pkg/select_artifacts.jl"]
    # Project.toml goes first: if a run is cut short, the next errs towards a higher number.
    files = {
        "Project.toml": project_toml(
            project, name, str(choice.version), base_line, bounds.compat, julia
        ),
        "Artifacts.toml": artifacts_toml,
        f"src/{name}.jl": render("julia/jll/package.jl.j2", **values),
        "src/names.jl": render("julia/jll/names.jl.j2", **values),
        **{file: (JULIA / "TorchJLL" / file).read_bytes() for file in copied},
        **({"README.md": readme} if _may_replace_readme(folder, earlier, record) else {}),
        **{file: text for file, text in _starters().items() if not (folder / file).exists()},
        "src/builds.toml": (header + tomlkit.dumps(record | {"builds": described})).encode(),
    }

    leftovers = leftovers_in(folder)
    unused = [f"src/{n}" for n in (*_WHOLE_SOURCES, *_SPLIT_SOURCES) if n not in own_sources]
    stale = [*leftovers.files, *(file for file in unused if earlier and (folder / file).exists())]
    warnings = [*choice.warnings, *(f"The JLL no longer has a build for {each}." for each in lost)]
    warnings += [
        f"{name} no longer has the product {product}."
        for product in sorted(leftovers.products - {library, "libtorch", "libtorch_cpu"})
    ]
    warnings += bounds.warnings
    before = (
        released.get("compat", {})
        if released.get("version", "").startswith(f"{choice.version.line}+")
        else {}
    )
    if moved := [
        jll for jll, bound in bounds.compat.items() if bound and before.get(jll, bound) != bound
    ]:
        warnings.append(
            f"The bound on {', '.join(moved)} changes. A registry takes that only with another "
            "X.Y.Z, so give one with --jll-version."
        )
    had_headers = earlier.get("headers") or (
        name == "Torch_jll" and "libtorch_cpu" in leftovers.products
    )
    if had_headers and not has_headers:
        warnings.append(
            f"{name} had libtorch's headers and CMake files, which packages may build against. "
            "To keep them, build with --with-headers."
        )
    if dropped := sorted(_operators(earlier.get("builds", [])) - _operators(described)):
        warnings.append(
            f"{name} no longer has the operators of {', '.join(dropped)}. "
            "To keep them, give --operators again, or put it into torchart.yaml."
        )
    if choice.kept and version is None and earlier.get("release") != release:
        warnings.append(
            f"{name} stays at {choice.kept} although libtorch is now {release}. A registry needs "
            "another X.Y.Z for that: give one with --jll-version."
        )
    return PackagePlan(folder, name, str(choice.version), files, stale, warnings)


def read_record(folder: Path) -> dict[str, Any]:
    """Read a package's builds.toml, which is empty if torchart has not written the package."""
    path = folder / "src/builds.toml"
    record = TomlFile.read(path, MEND).data
    if record and record.get("format") != BUILDS_FORMAT:
        raise InputError(
            f"{path} has the format {record.get('format')!r}, not {BUILDS_FORMAT}.",
            "It may be from a newer torchart: upgrade.",
        )
    return record


def jlls_beside(folder: Path, name: str, release: str) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Yield the folder and the record of each JLL of this name and release beside `folder`."""
    for beside in map(folder.resolve().with_name, (name, f"{name}.jl")):
        if (record := read_record(beside)).get("release") == release:
            yield beside, record


def _starters() -> dict[str, bytes]:
    return {
        "LICENSE": LICENSE.read_bytes(),
        ".gitignore": b"/Manifest.toml\n/override/\n",
    }


def _describe(build: PlatformBuild) -> dict[str, Any]:
    """Describe a build for builds.toml. A split one takes on its base's needs, to choose alike."""
    manifest, entry, whole = build.manifest, build.parts[0].entry, build.base or build.manifest
    floors = highest_floors([manifest.floors, whole.floors])
    from_host = [row for row in _libraries(whole) if build.base and not row["artifact"]]
    return {
        "triple": str(entry.triple),
        "variant": str(manifest.variant),
        "tree_hash": entry.tree_hash,
        "glibc": floors["glibc"] or "0",
        "glibcxx": floors["glibcxx"] or "0",
        "gpu_architectures": list(whole.gpu_architectures),
        **({"cudnn": cudnn} if (cudnn := whole.cudnn or whole.jlls.get(CUDNN_JLL)) else {}),
        "libraries": [*from_host, *_libraries(manifest)],
        **({"operators": [each.name for each in manifest.operators]} if manifest.operators else {}),
    }


def _libraries(manifest: Manifest) -> list[dict[str, Any]]:
    """List the libraries. They are opened one by one for CUDA, and where LD_LIBRARY_PATH counts."""
    is_cuda = manifest.variant.cuda is not None
    opens = is_cuda or "-linux-" in str(manifest.triple)
    names, rows = [each.name for each in manifest.libraries], []
    for each in manifest.libraries:
        row = {"name": each.name, "artifact": each.artifact or "", "open": each.open and opens}
        of_cuda = {
            "nvidia": is_nvidias(each.name),
            "jll": each.jll,
            "part_of": whole_of(each.name, names),
        }
        rows.append(row | {key: value for key, value in of_cuda.items() if value and is_cuda})
    return rows


def _hashes(builds: Sequence[Mapping[str, Any]]) -> dict[object, object]:
    """Return each platform's tree hash.

    A main artifact's hash covers those split off from it. A new URL is no new artifact.
    """
    return {build.get("triple"): build.get("tree_hash") for build in builds}


def _released_builds(folder: Path) -> list[Mapping[str, Any]]:
    return list(Released(folder).toml("src/builds.toml").get("builds", []))


def operators_of(folder: Path) -> list[str]:
    """Return the libraries of added operators that the JLL in a folder has."""
    return sorted(_operators(read_record(folder).get("builds", [])))


def _operators(builds: Sequence[Mapping[str, Any]]) -> set[str]:
    return {name for build in builds for name in build.get("operators", ())}


def _base_line(folder: Path, release: str) -> str:
    """Return the X.Y.Z of the Torch_jll to depend on.

    Torch_jll has libtorch's release as its version, unless the one beside `folder` says not.
    """
    records = (record for _, record in jlls_beside(folder, "Torch_jll", release))
    return str(next(records, {}).get("version", release))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _may_replace_readme(folder: Path, *records: Mapping[str, Any]) -> bool:
    """Tell whether the README is a generated one.

    A README that someone has written or edited stays.
    """
    if not (folder / "README.md").exists():
        return True
    text = read_text(folder / "README.md")
    is_generated = _digest(text) in (
        *(each.get("readme") for each in records),
        *_UNRECORDED_READMES,
    )
    return is_generated or is_binarybuilders_readme(text)


def _entries(builds: Builds) -> list[Entry]:
    return [_entry_for(part, build.manifest) for build in builds for part in build.parts]


def _entry_for(part: CheckedEntry, manifest: Manifest) -> Entry:
    """Return the entry as the package is to have it."""
    # A file URL may be that of another machine, from which the tarball has been brought.
    downloads = tuple(
        replace(download, url=part.tarball.resolve().as_uri())
        if part.tarball and (path := local_path(download.url)) and not path.is_file()
        else download
        for download in part.entry.downloads
    )
    # Julia 1.6 runs no selector, and at install time downloads only what is not lazy.
    is_for_cpu = not manifest.variant.cuda
    return replace(part.entry, downloads=downloads, lazy=not (is_for_cpu and downloads))


def _urls(builds: Builds) -> list[str]:
    return [download.url for entry in _entries(builds) for download in entry.downloads]


def _artifacts_toml(
    builds: Builds, path: Path, earlier: Mapping[str, Any]
) -> tuple[bytes, list[str]]:
    """Return the file with these builds in place of the earlier ones, and the platforms that go."""
    entries = _entries(builds)
    wanted, main = {(entry.name, entry.triple): entry for entry in entries}, entries[0].name
    own = {
        (row["artifact"], b["triple"]) for b in earlier.get("builds", []) for row in b["libraries"]
    }
    toml, lost = ArtifactsToml.read(path), []
    for name in sorted({main, *(name for name, _ in own if name)}):
        for old in toml.entries(name):
            new = wanted.get((name, old.triple))
            is_stale = new is None and (name == main or (name, str(old.triple)) in own)
            # Only an entry with a download can be edited in place.
            if is_stale or (new and not new.downloads and new != old):
                toml = toml.without_entry(old)
            if is_stale and name == main:
                lost.append(str(old.triple))
    toml = toml.with_entries(e for e in entries if e.downloads or e not in toml.entries(e.name))
    return toml.encode(), lost
