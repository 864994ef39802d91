from dataclasses import asdict
from typing import Any

from torchart.cli.output import Invocation, table
from torchart.cli.project_choice import ProjectArgument, ProjectOption, one_project
from torchart.core.shell import command_line


def command(
    invocation: Invocation,
    folder: ProjectArgument = None,
    project: ProjectOption = None,
    **options: Any,
) -> None:
    """Build libtorch's packages and add them to a Julia project.

    PROJECT is its folder, which is made if need be. The default is the project that you are in.

    Example: torchart install MyProject
    """
    from torchart.api.releasing import install

    project = one_project(folder, project)
    done = install(project, context=invocation.context, **options)
    state = "Installed" if done.changed else "Up to date"
    rows = [(state, f"{each.name} {each.version}") for each in done.packages]
    using = f"using {done.packages[-1].name}"
    rows += [
        ("libtorch", f"{done.torch_version}+{done.variant}"),
        *([("GPU", done.gpu)] if done.gpu else []),
        ("Packages", f"{done.packages_folder}; commit them with the project"),
        ("Next", command_line(["julia", f"--project={project or done.project}", "-e", using])),
    ]
    invocation.result(asdict(done), table(rows))
