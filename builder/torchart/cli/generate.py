import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from torchart.cli import options


def command(
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write the project into.")],
    variant: options.Variant = None,
    triple: options.Triple = None,
    torch_version: options.TorchVersion = None,
    source: options.SourceChoice = options.Source.auto,
    libtorch: options.Libtorch = None,
    sha256: options.Sha256 = None,
    api: options.ApiChoice = options.Api.doeye_caml,
    wrapper: options.Wrapper = None,
    license: options.License = None,
    force: Annotated[
        bool, Option("--force", help="Replace files that were edited or are not torchart's.")
    ] = False,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
    offline: options.Offline = False,
) -> None:
    """Write the wrapper's sources and build files, and stop.

    Example: torchart generate --out wrapper
    """
    from torchart.cli.invocation import invoke
    from torchart.job import Job
    from torchart.libtorch.request import Request
    from torchart.project import prepare
    from torchart.wrapper.writing import write_project

    with invoke(as_json, verbose, offline) as invocation:
        request = Request.parse(triple, torch_version, variant, source.value, libtorch, sha256)
        project = prepare(Job(request, api.value, wrapper, license), invocation.context)
        write_project(project.wrapper.files, out, force)

        root, build = project.libtorch.tree.root, str(out / "build")
        configure = ["cmake", "-S", str(out), "-B", build, f"-DTORCH_ROOT={root}"]
        if project.libtorch.variant.cuda:
            configure.append("-DGPU=ON")
        document = {
            "out": str(out.absolute()),
            "files": sorted(project.wrapper.files),
            "torch_root": str(root),
            "torch_version": str(project.libtorch.version),
            "variant": str(project.libtorch.variant),
            "triple": str(project.triple),
        }
        lines = [
            f"Wrote the wrapper for {project.libtorch} into {out}. To build it:",
            f"  {shlex.join(configure)}",
            f"  {shlex.join(['cmake', '--build', build, '--parallel'])}",
        ]
        invocation.result(document, lines)
