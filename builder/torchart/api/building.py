"""Fetching libtorch, generating the wrapper, and building."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torchart.api.common import Location, configured, function_of, load_config
from torchart.config.settings import Settings
from torchart.config.targets import all_targets, one_target
from torchart.core.errors import InputError, TorchartError, only_torchart_errors
from torchart.core.urls import redact
from torchart.host.context import Context
from torchart.libtorch.fetch import fetch_step, zip_url
from torchart.libtorch.probe import probe_step
from torchart.pipeline import run
from torchart.pipeline.result import Build


@dataclass(frozen=True)
class FetchedLibtorch:
    """A libtorch on this machine, and what its contents say that it is."""

    path: Path
    kind: str
    sha256: str | None
    url: str | None
    torch_version: str
    variant: str
    triple: str
    cxx_standard: int


@dataclass(frozen=True)
class GeneratedProject:
    """A CMake project in `out`, to be built against the libtorch in `torch_root`."""

    out: Path
    files: list[str]
    torch_root: Path
    torch_version: str
    variant: str
    triple: str


@dataclass(frozen=True)
class Attempt:
    """How the build of one of several targets went."""

    target: str
    outcome: Build | TorchartError


@function_of("fetch")
def fetch(
    *,
    config: Location | None = None,
    update_lock: bool = False,
    context: Context | None = None,
    **options: Any,
) -> FetchedLibtorch:
    """Download and check a libtorch, or take it from the cache."""
    settings, context = configured(config, update_lock, context)
    request = one_target(settings, Settings.parse(options)).job.request
    found, triple = probe_step(request, fetch_step(request, context), context)
    return FetchedLibtorch(
        path=found.source.path,
        kind=found.source.kind,
        sha256=found.source.sha256,
        url=found.source.url,
        torch_version=str(found.version),
        variant=str(found.variant),
        triple=str(triple),
        cxx_standard=found.cxx_standard,
    )


def official_url(
    *, config: Location | None = None, update_lock: bool = False, **options: Any
) -> str:
    """Return the URL of a release's zip, using no network."""
    flags = Settings.parse(options)
    request = one_target(load_config(config), flags).job.request
    if flags.libtorch is not None or flags.source == "wheel":
        raise InputError(
            "--print-url gives the URL of an official zip.",
            "Leave out --libtorch and --source wheel.",
        )
    return redact(zip_url(request.release()))


@function_of("generate")
def generate(
    out: Location,
    *,
    force: bool = False,
    config: Location | None = None,
    update_lock: bool = False,
    context: Context | None = None,
    **options: Any,
) -> GeneratedProject:
    """Write the wrapper's sources and build files into `out`. Only `force` replaces edited ones."""
    from torchart.pipeline.operators import place_prebuilt
    from torchart.pipeline.plan import plan_only
    from torchart.wrapper.project import write_project

    settings, context = configured(config, update_lock, context)
    job, folder = one_target(settings, Settings.parse(options)).job, Path(out).resolve()
    for option, sources in (("wrapper", job.wrapper), *(("operators", e) for e in job.operators)):
        if sources and Path(sources).resolve() == folder:
            raise InputError(f"--out {out} is the folder of --{option}.", "Choose another --out.")
    with context.cache.lock(f"project {folder}"), context.cache.workspace() as work:
        plan = plan_only(job, context)
        files = dict(plan.wrapper.files)
        for each in place_prebuilt(plan, work / "prebuilt"):
            files[each.path.relative_to(work).as_posix()] = each.path.read_bytes()
        write_project(files, Path(out), force)
    return GeneratedProject(
        out=Path(out).absolute(),
        files=sorted(files),
        torch_root=plan.libtorch.tree.root,
        torch_version=str(plan.libtorch.version),
        variant=str(plan.libtorch.variant),
        triple=str(plan.triple),
    )


@function_of("build")
def build(
    *,
    config: Location | None = None,
    update_lock: bool = False,
    context: Context | None = None,
    **options: Any,
) -> Build:
    """Build an artifact, put its tarballs into `out`, and bind it in Artifacts.toml."""
    settings, context = configured(config, update_lock, context)
    target = one_target(settings, Settings.parse(options))
    return run.build(target.job, target.destination, context)


def build_all(
    *,
    config: Location | None = None,
    update_lock: bool = False,
    context: Context | None = None,
    **options: Any,
) -> list[Attempt]:
    """Build each target of torchart.yaml, going on past those that fail."""
    settings, context = configured(config, update_lock, context)
    attempts = []
    for target in all_targets(settings, Settings.parse(options)):
        context.progress.notice(f"Building {target}.")
        try:
            with only_torchart_errors():
                built = run.build(target.job, target.destination, context)
            attempts.append(Attempt(str(target), built))
        except TorchartError as failure:
            context.progress.warn(f"{target} failed. {failure.message}\n{failure.remedy}".strip())
            attempts.append(Attempt(str(target), failure))
    return attempts
