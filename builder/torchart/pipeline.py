"""The job, step by step."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torchart.artifact import manifest, stage
from torchart.audit.findings import refuse_faults
from torchart.audit.load import load_test
from torchart.audit.static import Subject, audit
from torchart.context import Context
from torchart.errors import InputError
from torchart.julia.binding import Destination, bind
from torchart.julia.entries import Entry
from torchart.julia.tarball import pack
from torchart.libtorch.libraries import needed_libraries, require_complete
from torchart.libtorch.licenses import collect_licenses, read_license
from torchart.libtorch.probe import Libtorch, confirm, probe
from torchart.libtorch.request import Request
from torchart.libtorch.sources import fetch
from torchart.libtorch.tree import open_tree
from torchart.toolchain.cmake import build_project
from torchart.toolchain.compiler import find_compiler
from torchart.triples import Triple
from torchart.variants import Variant
from torchart.wrapper.generate import Wrapper, plan_wrapper, render_project
from torchart.wrapper.interface import load_interface
from torchart.wrapper.project import write_project


@dataclass(frozen=True)
class Job:
    request: Request
    api: str = "doeye_caml"
    license: str | None = None
    strip: bool = True
    with_headers: bool = False


@dataclass(frozen=True)
class Project:
    """Everything that is known before a compiler runs."""

    libtorch: Libtorch
    triple: Triple
    wrapper: Wrapper
    libraries: dict[str, Path]
    licenses: dict[str, bytes]
    files: dict[str, bytes]


@dataclass(frozen=True)
class Built:
    tarball: Path
    entry: Entry
    manifest: dict[str, Any]


def obtain(request: Request, context: Context) -> tuple[Libtorch, Triple]:
    with context.progress.step("Fetch libtorch"):
        source = fetch(request, context)
    with context.progress.step(f"Probe {source.path.name}"):
        libtorch = probe(source, open_tree(source, context.cache))
        return libtorch, confirm(request, libtorch)


def prepare(job: Job, context: Context) -> Project:
    given_license = None if job.license is None else read_license(job.license, context)
    libtorch, triple = obtain(job.request, context)
    with context.progress.step(f"Generate the wrapper for {libtorch}"):
        wrapper = plan_wrapper(load_interface(job.api), libtorch)
        libraries = needed_libraries(libtorch)
        licenses = collect_licenses(libtorch, given_license, context)
        files = render_project(wrapper, libtorch, libraries, licenses)
        libtorch.tree.below("include")
    return Project(libtorch, triple, wrapper, libraries, licenses, files)


def build(job: Job, destination: Destination, context: Context) -> Built:
    step, name = context.progress.step, load_interface(job.api).artifact
    destination.check(name)
    compiler = find_compiler(context)
    if job.request.location is None:
        job.request.release()
        _require_supported(job.request.triple, job.request.variant)
        compiler.require_target(job.request.triple)

    project = prepare(job, context)
    libtorch, triple, wrapper = project.libtorch, project.triple, project.wrapper
    _require_supported(triple, libtorch.variant)
    compiler.require_target(triple)
    compiler.require_standard(libtorch.cxx_standard, str(libtorch))
    require_complete(libtorch)

    with context.cache.workspace() as work:
        with step(f"Compile with {compiler}"):
            write_project(project.files, work / "source")
            options = {"CMAKE_BUILD_TYPE": "Release", "GPU": "OFF"}
            root = {"TORCH_ROOT": libtorch.tree.root}
            installed = build_project(work / "source", {**options, **root}, compiler, context)

        with step("Stage"):
            staged, library = work / "stage", f"lib{job.api}.so"
            libraries = project.libraries | {library: installed.prefix / "lib" / library}
            strip = stage.require_strip(installed.strip) if job.strip else None
            stage.stage_libraries(libraries, staged, strip, context)
            header = f"include/{job.api}.h"
            stage.stage_files({header: project.files[header]}, staged)
            stage.stage_files(project.licenses, staged / "share/licenses" / name)
            if job.with_headers:
                stage.stage_files(stage.development_files(libtorch.tree), staged)
            chosen = {"cmake": options, "strip": job.strip, "with_headers": job.with_headers}
            in_order = [staged / "lib" / file for file in libraries]
            described = manifest.describe(libtorch, triple, wrapper, compiler, chosen, in_order)
            stage.stage_files({manifest.MANIFEST: manifest.encode(described)}, staged)

        with step("Check and load"):
            refuse_faults(audit(Subject(in_order[-1], triple, frozenset(wrapper.symbols))))
            refuse_faults(load_test(in_order[-1], compiler, work, context))

        with step("Pack"):
            tarball = pack(
                staged, work / f"{name}.v{libtorch.version}.{triple}.tar.gz", context.jobs
            )

        with step(f"Bind in {destination.artifacts_toml}"):
            entry = bind(name, triple, tarball, destination, context)
    return Built(destination.out / tarball.path.name, entry, described)


def _require_supported(triple: Triple, variant: Variant | None) -> None:
    if triple.os != "linux" or (variant and variant.cuda):
        raise InputError(
            f"`build` makes Linux CPU artifacts only, not {variant} for {triple}.",
            "`torchart generate` writes a CMake project for any libtorch.",
        )
