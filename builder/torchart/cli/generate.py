from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from torchart.cli.output import Invocation
from torchart.core.shell import command_line


def command(
    invocation: Invocation,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write the project into.")],
    force: Annotated[
        bool, Option("--force", help="Replace files that were edited or are not torchart's.")
    ] = False,
    **options: Any,
) -> None:
    """Write the wrapper's sources and build files, and stop.

    Example: torchart generate --out wrapper
    """
    from torchart.api.building import generate

    project = generate(out, force=force, context=invocation.context, **options)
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
