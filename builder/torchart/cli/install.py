from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from torchart.cli.output import Invocation, table
from torchart.core.shell import command_line


def command(
    invocation: Invocation,
    project: Annotated[
        Path, Option(metavar="DIR", help="The Julia project, which is made if need be.")
    ],
    **options: Any,
) -> None:
    """Build libtorch's packages and add them to a Julia project.

    Example: torchart install --project MyProject
    """
    from torchart.api.releasing import install

    done = install(project, context=invocation.context, **options)
    state = "Installed" if done.changed else "Up to date"
    rows = [(state, f"{each.name} {each.version}") for each in done.packages]
    using = f"using {done.packages[-1].name}"
    rows += [
        ("libtorch", f"{done.torch_version}+{done.variant}"),
        *([("GPU", done.gpu)] if done.gpu else []),
        ("Packages", f"{done.packages_folder}; commit them with the project"),
        ("Next", command_line(["julia", f"--project={project}", "-e", using])),
    ]
    invocation.result(asdict(done), table(rows))
