"""A Yggdrasil recipe, and the text of its pull request."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from torchart.binary.min_versions import version_floors
from torchart.config.targets import Target
from torchart.core.errors import InputError, TorchartError
from torchart.core.files import files_below, read_text, write_atomically
from torchart.core.resources import render
from torchart.core.variant import CPU
from torchart.host.context import Context
from torchart.pipeline.plan import BuildPlan, plan_only
from torchart.pipeline.symbols import symbol_table_for, version_or_location
from torchart.platforms import system_of
from torchart.release.recipe_builds import recipe_build, yggdrasil
from torchart.wrapper.symbols import compare

_RECIPE = "build_tarballs.jl"


@dataclass(frozen=True)
class Recipe:
    """A recipe and its pull request. `files` are those of `folder`."""

    folder: Path
    files: dict[str, bytes]
    title: str
    body: bytes
    notes: list[str]


def make_recipe(
    targets: Sequence[Target], root: Path, since: str | None, context: Context
) -> Recipe:
    obstacles = [(t, system_of(t.job.request.triple).recipe_obstacle) for t in targets]
    notes = [f"{t.job.request.triple} is left out: {why}." for t, why in obstacles if why]
    targets = _with_cpu_twins([target for target, why in obstacles if not why], context)
    if not targets:
        raise InputError(" ".join(notes), "Add a Linux target.")
    if any(target.job.split for target in targets):
        notes.append("A recipe is never split: this one holds libtorch as well as the wrapper.")
    projects = [plan_only(target.job, context) for target in targets]
    builds = [recipe_build(p, t.source_url) for p, t in zip(projects, targets, strict=True)]
    _require_one_kind(projects, [build.url for build in builds])
    notes += [gap for build in builds for gap in build.gaps]

    first = min(projects, key=lambda project: project.libtorch.variant != CPU)
    interface, libtorch = first.wrapper.interface, first.libtorch
    if "NOTICE" in first.licenses.files and "LICENSE" not in first.licenses.files:
        raise InputError(
            "A recipe needs the text of PyTorch's licence.", "Give it with --license FILE|URL."
        )
    folder = root / interface.artifact[0] / interface.artifact
    previous = _version_in(folder / _RECIPE)
    title = f"[{interface.artifact}] {'Update to' if previous else 'Add'} v{libtorch.version}"
    compilers = yggdrasil()["compilers"]
    compiler = compilers.get(libtorch.cxx_standard, compilers[max(compilers)])
    products = [f"lib{interface.name}", "libtorch"]
    if libtorch.version.release >= (1, 5):
        products.append("libtorch_cpu")
    values = {
        "artifact": interface.artifact,
        "library": interface.name,
        "version": libtorch.version,
        "builds": builds,
        "gcc": compiler["gcc"],
        "julia_compat": compiler["julia"],
        "has_cuda": any(project.libtorch.variant.cuda for project in projects),
        "products": products,
        "main_license": "LICENSE" if "LICENSE" in first.licenses.files else "LICENSE.torchart",
    }
    files = {f"bundled/{name}": content for name, content in first.wrapper.files.items()}
    files[_RECIPE] = render("julia/build_tarballs.jl.j2", **values)
    glibc = version_floors(first.finder.in_archive().values())["glibc"]
    changes = _changes(first, since, previous, context)
    body = render(
        "markdown/pull_request.md.j2", title=title, notes=notes, glibc=glibc, **values, **changes
    )
    return Recipe(folder, files, title, body, notes)


def differences(recipe: Recipe) -> list[str]:
    """Return how the recipe differs from the one that it would replace, if there is one."""
    present = {
        path.relative_to(recipe.folder).as_posix(): path for path in files_below(recipe.folder)
    }
    lines: list[str] = []
    if _RECIPE in present:
        old, new = (
            content.decode(errors="replace").splitlines()
            for content in (present[_RECIPE].read_bytes(), recipe.files[_RECIPE])
        )
        lines += difflib.unified_diff(old, new, f"a/{_RECIPE}", f"b/{_RECIPE}", lineterm="")
    for name, path in present.items():
        if name.startswith("bundled/") and recipe.files.get(name) != path.read_bytes():
            lines.append(f"{'changed' if name in recipe.files else 'removed'}: {name}")
    return lines


def write_recipe(recipe: Recipe, body_path: Path) -> None:
    for path in files_below(recipe.folder / "bundled"):
        if path.relative_to(recipe.folder).as_posix() not in recipe.files:
            path.unlink()
    for name, content in recipe.files.items():
        write_atomically(recipe.folder / name, content)
    write_atomically(body_path, recipe.body)


def _with_cpu_twins(targets: Sequence[Target], context: Context) -> list[Target]:
    """Add a CPU target for each platform that has none.

    Without a cuda+none build, a machine that has no GPU would get nothing.
    """
    complete = list(targets)
    for target in targets:
        request = target.job.request
        siblings = [t.job.request for t in complete if t.job.request.triple == request.triple]
        if request.variant and not any(sibling.variant in (None, CPU) for sibling in siblings):
            context.progress.notice(f"Adding the CPU twin of {target}.")
            twin = replace(request, variant=CPU, location=None, sha256=None)
            shared_url = target.source_url if (target.source_url or "").endswith("/") else None
            job = replace(target.job, request=twin, cuda_arch=None)
            complete.insert(0, replace(target, job=job, source_url=shared_url))
    return complete


def _require_one_kind(projects: Sequence[BuildPlan], urls: Sequence[str]) -> None:
    kinds = {
        f"{p.wrapper.interface.name} {p.libtorch.version} {p.triple.string_abi}" for p in projects
    }
    if len(kinds) > 1:
        raise InputError(
            f"One recipe has one wrapper, but the targets need these: {', '.join(sorted(kinds))}.",
            "Keep to one interface, release and string ABI.",
        )
    if len(set(urls)) < len(urls):
        raise InputError(
            "Two targets have the same source URL.",
            "End --source-url with / to add each file's name, or give each target a source_url.",
        )


def _version_in(recipe: Path) -> str | None:
    text = read_text(recipe) if recipe.is_file() else ""
    found = re.search(r'(?m)^version = v"([\d.]+)"', text)
    return found[1] if found else None


def _changes(
    project: BuildPlan, since: str | None, previous: str | None, context: Context
) -> dict[str, object]:
    plan = project.wrapper.plan
    changes: dict[str, object] = {"plan": plan, "changes": None}
    earlier = since or (previous if previous != str(project.libtorch.version) else None)
    if plan is None or earlier is None:
        return changes
    try:
        version, before = symbol_table_for(
            plan.interface.name, *version_or_location(earlier), context
        )
    except TorchartError as error:
        if since:
            raise
        context.progress.notice(
            f"The operator changes since {earlier} are left out. {error.message}"
        )
        return changes
    return changes | {"since": version, "changes": compare(before, plan)}
