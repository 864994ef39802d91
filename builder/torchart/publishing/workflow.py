"""The GitHub Actions workflow that builds a matrix."""

import json
from collections.abc import Sequence
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from torchart.config.targets import Target
from torchart.core.errors import InputError
from torchart.core.resources import render
from torchart.core.toml_file import TomlFile
from torchart.core.urls import redact
from torchart.julia_packages.jll_project import interface_of_jll
from torchart.platforms import system_of
from torchart.publishing.publish import require_repository
from torchart.wrapper.interface import artifact_names


def render_workflow(
    targets: Sequence[Target], config: Path, requirement: str | None, registry: str | None = None
) -> bytes:
    rows = {}
    for target in targets:
        triple, variant = target.job.request.triple, target.job.request.variant
        if variant is None:
            raise InputError(f"The target {target} has no variant.", f"Give it one in {config}.")
        runner = system_of(triple).runners[triple.arch]
        rows[triple, variant] = {"runner": runner, "triple": str(triple), "variant": str(variant)}
    return render(
        "yaml/workflow.yml.j2",
        rows=rows.values(),
        config=config.as_posix(),
        requirement=requirement or _own_requirement(),
        packages=_package_folders(targets),
        registry=require_repository(registry, "--registry") if registry else "",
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
