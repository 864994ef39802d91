"""A Yggdrasil recipe, or a pair of them, and the text of each pull request."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from torchart import __version__
from torchart.artifact.manifest import BASE_ARTIFACT
from torchart.config.targets import Target
from torchart.core.changes import change
from torchart.core.errors import InputError
from torchart.core.resources import render
from torchart.host.context import Context
from torchart.julia_packages.jll_version import JllVersion, usual_line
from torchart.libraries.nvidia.omission import PLACEHOLDER
from torchart.yggdrasil import dependencies
from torchart.yggdrasil.facts import RECIPE
from torchart.yggdrasil.folder import changes_for, compare_folder, require_small
from torchart.yggdrasil.julia_bound import gcc_for, julia_bound
from torchart.yggdrasil.losses import EarlierRecipe, Gap, uncovered_hosts
from torchart.yggdrasil.operators import operator_products
from torchart.yggdrasil.plan import RecipePlan, plan_recipes
from torchart.yggdrasil.pull_request import pull_request
from torchart.yggdrasil.remaking import SETTINGS_FILE, remaking_command, settings_file
from torchart.yggdrasil.sources import omission_of, sources_of
from torchart.yggdrasil.wrapper_repo import GIT_FILES, PENDING, CommittedSources, address_of

# With libtorch alone, it compiles at most the placeholder.
_PLAIN_STANDARD = 14


@dataclass(frozen=True)
class Choices:
    """What --since, --jll-version and --wrapper-repo give."""

    since: str | None = None
    version: str | None = None
    clone: Path | None = None

    @property
    def line(self) -> str | None:
        if self.version is None or self.version.strip().lower() == "auto":
            return None
        asked = JllVersion.parse(self.version)
        if asked.build is not None:
            raise InputError(
                f"A recipe's version is X.Y.Z, so it cannot be {asked}.",
                "Leave the +N out. Yggdrasil counts that itself.",
            )
        return asked.line


@dataclass(frozen=True)
class Recipe:
    """A recipe and its pull request. `files` are those of `folder`."""

    folder: Path
    files: Mapping[str, bytes]
    title: str
    body: bytes
    notes: list[str]
    losses: Mapping[str, Gap]
    # Its sources, unless they are among its files.
    committed: CommittedSources | None

    @property
    def body_path(self) -> Path:
        return self.folder.parents[1] / f"{self.folder.name}-pull-request.md"

    @property
    def differences(self) -> list[str]:
        return compare_folder(self.folder, self.files)

    def with_commit(self) -> "Recipe":
        if not self.committed:
            return self
        commit = self.committed.write(self.title).encode()
        return replace(self, files={RECIPE: self.files[RECIPE].replace(PENDING.encode(), commit)})


def make_recipes(
    targets: Sequence[Target], root: Path, choices: Choices, context: Context
) -> list[Recipe]:
    """Work out the recipes to go below `root`, in the order in which they have to be merged."""
    line = choices.line
    if choices.clone:
        # Refused before a download of gigabytes.
        address_of(choices.clone)
    plan = plan_recipes(targets, root, context)
    if not plan.targets[0].is_split:
        return [_recipe(plan.with_wrapper, True, True, line, choices, context)]
    return [
        _recipe(plan, True, False, None, choices, context),
        _recipe(plan.with_wrapper, False, True, line, choices, context),
    ]


def write_recipes(recipes: Sequence[Recipe]) -> None:
    changes: dict[Path, bytes | None] = {}
    for each in [recipe.with_commit() for recipe in recipes]:
        changes |= {**changes_for(each.folder, each.files), each.body_path: each.body}
    change(changes)


def _recipe(
    plan: RecipePlan,
    has_libtorch: bool,
    has_wrapper: bool,
    line: str | None,
    choices: Choices,
    context: Context,
) -> Recipe:
    values = _values(plan, has_libtorch, has_wrapper, line)
    name, release, triples = values["artifact"], values["release"], [b.triple for b in plan.builds]
    folder = plan.checkout.root / name[0] / name
    files, committed = _placed_sources(plan, name, has_libtorch, has_wrapper, choices.clone)
    with_libtorch = name if has_libtorch else BASE_ARTIFACT
    clone = committed.checked_out_as if committed else None
    values |= {"command": remaking_command(with_libtorch, choices.line, clone), "git": committed}
    files[RECIPE] = render("julia/build_tarballs.jl.j2", **values)
    require_small(folder, files)

    earlier = EarlierRecipe.read(folder)
    values |= {
        "title": f"[{name}] {'Update to' if earlier else 'Add'} v{values['version']}",
        "losses": earlier.losses(triples, values["products"], release) if earlier else {},
        "gaps": list(uncovered_hosts(triples, release, plan.checkout.toolkits)),
        "rise": values["julia"].rise_from(earlier.julia if earlier else None),
    }
    body = pull_request(plan, values, earlier, choices.since, context)
    notes = [*plan.notes, *_notes(plan, values, earlier)]
    return Recipe(folder, files, values["title"], body, notes, values["losses"], committed)


def _values(
    plan: RecipePlan, has_libtorch: bool, has_wrapper: bool, line: str | None
) -> dict[str, Any]:
    """Return what the recipe and its pull request both tell."""
    first, builds = plan.targets[0], plan.builds
    name, release = (
        first.plan.artifact if has_wrapper else BASE_ARTIFACT,
        first.plan.libtorch.version,
    )
    products = [f"lib{first.job.api}"] if has_wrapper else []
    if has_libtorch:
        needs = dependencies.of_libtorch(builds, plan.checkout)
        products += ["libtorch", "libtorch_cpu"] if release.release >= (1, 5) else ["libtorch"]
    else:
        needs = dependencies.of_wrapper(builds, str(release), plan.checkout)
    gcc = gcc_for(first.plan.libtorch.cxx_standard if has_wrapper else _PLAIN_STANDARD)
    return {
        "artifact": name,
        "library": first.job.api,
        "version": line or usual_line(name, str(release)),
        "release": release,
        "builds": builds,
        "has_libtorch": has_libtorch,
        "has_wrapper": has_wrapper,
        "is_base": name == BASE_ARTIFACT,
        "has_cuda": any(target.cuda for target in plan.targets),
        "has_windows": not all(target.is_compiled for target in plan.targets),
        "has_own_sources": first.job.wrapper is not None,
        "placeholder": PLACEHOLDER if omission_of(plan.targets).libraries else None,
        "gcc": gcc,
        "julia": julia_bound(builds, gcc, plan.checkout),
        "products": products + (operator_products(plan.targets) if has_wrapper else []),
        "dependencies": needs,
        "torchart": __version__,
    }


def _placed_sources(
    plan: RecipePlan, name: str, has_libtorch: bool, has_wrapper: bool, clone: Path | None
) -> tuple[dict[str, bytes], CommittedSources | None]:
    """Return the sources as files of the recipe's folder or, given a clone, as a commit there."""
    sources, below = (
        sources_of(plan.targets, has_libtorch, has_wrapper),
        "" if clone else "bundled/",
    )
    files = {below + file: text for file, text in sources.items()}
    if has_libtorch:
        files[SETTINGS_FILE] = settings_file(plan.targets, plan.builds, below)
    if clone is None:
        return files, None
    committed = CommittedSources(clone, name, files | GIT_FILES)
    committed.require_unedited()
    return {}, committed


def _notes(
    plan: RecipePlan, values: Mapping[str, Any], earlier: EarlierRecipe | None
) -> Iterator[str]:
    name, custom = values["artifact"], plan.targets[0].plan.inputs.custom
    has_base = (plan.checkout.root / BASE_ARTIFACT[0] / BASE_ARTIFACT / RECIPE).is_file()
    yield from (" ".join(gap).strip() for gap in values["gaps"])
    if values["rise"]:
        yield f"{name}_jll {values['rise']}."
    if name != BASE_ARTIFACT and values["has_libtorch"] and has_base:
        yield (
            f"This recipe would duplicate the libtorch of {BASE_ARTIFACT}_jll, and Yggdrasil "
            "wants one package per recipe. Give --split."
        )
    if values["has_wrapper"] and not values["git"]:
        yield "Reviewers want large sources in a repository of their own: give --wrapper-repo."
    if earlier and not earlier.platforms:
        yield "The earlier recipe's platforms could not be read. Check which of them go."
    if custom and not custom.licenses:
        yield "The wrapper's own sources have no licence, in their folder or repository."
    if any(target.job.cuda_arch for target in plan.targets):
        yield "A recipe keeps the code for all GPUs, whatever cuda_arch says."
    for build in plan.builds if values["has_libtorch"] else ():
        if names := ", ".join(build.shipped_nvidias):
            yield (
                f"{build.triple} ships NVIDIA's {names} from its archive, as no JLL has that. "
                "Check NVIDIA's licence, and add its text."
            )


def notes_on(recipes: Sequence[Recipe]) -> list[str]:
    """Return all that their author has to know. What they lose for one reason is said once."""
    lost: dict[Gap, list[str]] = {}
    for what, gap in {w: g for each in reversed(recipes) for w, g in each.losses.items()}.items():
        lost.setdefault(gap, []).append(what)
    losses = [
        f"Lost: {', '.join(whats)}, as {gap.fact}. {gap.advice}" for gap, whats in lost.items()
    ]
    notes = (note for each in recipes for note in each.notes)
    return [*dict.fromkeys([*map(str.strip, losses), *notes])]
