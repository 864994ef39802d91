from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from torchart.cli import options
from torchart.core.shell import command_line


def command(
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write the project into.")],
    variant: options.Variant = None,
    triple: options.Triple = None,
    torch_version: options.TorchVersion = None,
    source: options.SourceChoice = None,
    libtorch: options.Libtorch = None,
    sha256: options.Sha256 = None,
    api: options.ApiChoice = None,
    wrapper: options.Wrapper = None,
    license: options.License = None,
    force: Annotated[
        bool, Option("--force", help="Replace files that were edited or are not torchart's.")
    ] = False,
    config: options.Config = None,
    update_lock: options.UpdateLock = False,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
    offline: options.Offline = False,
) -> None:
    """Write the wrapper's sources and build files, and stop.

    Example: torchart generate --out wrapper
    """
    from torchart.api.building import generate
    from torchart.cli.output import invoke

    with invoke(as_json, verbose, offline) as invocation:
        project = generate(
            out,
            variant=variant,
            triple=triple,
            torch_version=torch_version,
            source=source,
            libtorch=libtorch,
            sha256=sha256,
            api=api,
            wrapper=wrapper,
            license=license,
            force=force,
            config=config,
            update_lock=update_lock,
            context=invocation.context,
        )
        build = str(out / "build")
        configure = ["cmake", "-S", str(out), "-B", build, f"-DTORCH_ROOT={project.torch_root}"]
        if project.variant != "cpu":
            configure.append("-DGPU=ON")
        libtorch = f"libtorch {project.torch_version}+{project.variant}"
        lines = [
            f"Wrote the wrapper for {libtorch} into {out}. To build it:",
            f"  {command_line(configure)}",
            f"  {command_line(['cmake', '--build', build, '--parallel'])}",
        ]
        invocation.result(asdict(project), lines)
