"""The GitHub Actions workflow that builds a matrix."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from torchart.config.file import Config
from torchart.config.job import Job
from torchart.config.settings import Settings
from torchart.config.targets import Target, one_target
from torchart.core.errors import InputError
from torchart.core.resources import render
from torchart.core.toml_file import TomlFile
from torchart.core.triple import Triple
from torchart.core.urls import redact
from torchart.core.variant import CPU
from torchart.julia_packages.bindings import package_name
from torchart.julia_packages.jll_project import interface_of_jll, name_of_package
from torchart.platforms import system_of
from torchart.publishing.publish import require_repository
from torchart.wrapper.interface import artifact_names

# With the standalone package, each of these systems gets a build.
_USUAL_TRIPLES = ("x86_64-linux-gnu-cxx11", "aarch64-apple-darwin", "x86_64-w64-mingw32")


@dataclass(frozen=True)
class Delivery:
    """How a workflow's builds reach their users. `branch` is the standalone package's own."""

    registry: str | None = None
    standalone: bool = False
    branch: str | None = None

    def __post_init__(self) -> None:
        if self.standalone and self.registry:
            raise InputError("The standalone package needs no registry.", "Leave out --registry.")
        if self.branch is not None and not self.standalone:
            raise InputError("--branch is for the standalone package.", "Give --standalone too.")
        if self.branch is not None and not re.fullmatch(r"\w[\w-]*", self.branch, re.ASCII):
            raise InputError(
                f"--branch {self.branch!r} is not a plain name.", "Give one like julia."
            )


def for_every_system(targets: Sequence[Target], config: Config) -> list[Target]:
    """Add the CPU build for each system that has no target, unless one archive is named for all."""
    systems = {target.job.request.triple.os for target in targets}
    triples = (Triple.parse(text) for text in _USUAL_TRIPLES if "libtorch" not in config.settings)
    lacking = (Settings(triple=each, variant=CPU) for each in triples if each.os not in systems)
    return [*targets, *(one_target(config, flags) for flags in lacking)]


def render_workflow(
    targets: Sequence[Target], config: Path, requirement: str | None, delivery: Delivery
) -> bytes:
    rows = {}
    for target in targets:
        triple, variant = target.job.request.triple, target.job.request.variant
        if variant is None:
            raise InputError(f"The target {target} has no variant.", f"Give it one in {config}.")
        runner = system_of(triple).runners[triple.arch]
        rows[triple, variant] = {"runner": runner, "triple": str(triple), "variant": str(variant)}
    job, packages = targets[0].job, _package_folders(targets)
    if delivery.standalone:
        _require_place_for_standalone(job, delivery)
    # A folder within a JLL would change that JLL's content.
    has_bindings = job.wrapper is None and "." not in packages
    return render(
        "yaml/workflow.yml.j2",
        rows=rows.values(),
        config=config.as_posix(),
        requirement=requirement or _own_requirement(),
        packages=packages,
        bindings=package_name(job.api) if has_bindings else "",
        registry=require_repository(delivery.registry, "--registry") if delivery.registry else "",
        standalone=delivery.standalone,
        branch=delivery.branch,
    )


def _require_place_for_standalone(job: Job, delivery: Delivery) -> None:
    if job.wrapper:
        raise InputError(
            "Your own wrapper has no Julia bindings, which the standalone package is made of.",
            "Leave out --standalone.",
        )
    name = name_of_package(Path()) if Path("Project.toml").exists() else package_name(job.api)
    if not delivery.branch and name != package_name(job.api):
        raise InputError(
            f"This repository holds {name}, so the standalone package cannot be at its top.",
            "Give it a branch of its own, as in --branch julia.",
        )


def render_watch(targets: Sequence[Target], config: Path, requirement: str | None) -> bytes:
    return render(
        "yaml/watch.yml.j2",
        config=config.as_posix(),
        requirement=requirement or _own_requirement(),
        api=targets[0].job.api,
    )


def _package_folders(targets: Sequence[Target]) -> list[str]:
    """Return the folders of the JLLs.

    Each JLL has a folder of its name, unless this repository is that JLL itself.
    """
    apis = {job.api for target in targets for job in (target.job, target.job.base) if job}
    own = interface_of_jll(Path()) if Path("Project.toml").exists() else None
    return [
        "." if api == own else f"{name}_jll"
        for api, name in artifact_names().items()
        if api in apis
    ]


def _own_requirement() -> str:
    """Return how a runner can install this very torchart."""
    if (
        TomlFile.read(Path("pyproject.toml"), "Mend it.").data.get("project", {}).get("name")
        == "torchart"
    ):
        return "."
    try:
        origin = json.loads(distribution("torchart").read_text("direct_url.json") or "{}")
    except PackageNotFoundError:
        origin = {}
    if origin.get("url", "").startswith("https://"):
        url, vcs = redact(origin["url"]), origin.get("vcs_info")
        return f"{vcs['vcs']}+{url}@{vcs['commit_id']}" if vcs else url
    raise InputError(
        "This torchart was not installed from a place that a runner can reach.",
        "Say how pip is to get it, as in --install git+https://HOST/PATH/torchart.git.",
    )
