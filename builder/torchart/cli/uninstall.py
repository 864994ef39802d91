from dataclasses import asdict

from torchart.cli.output import Invocation, table
from torchart.cli.project_choice import ProjectArgument, ProjectOption, one_project


def command(
    invocation: Invocation,
    folder: ProjectArgument = None,
    project: ProjectOption = None,
) -> None:
    """Take out of a Julia project what install has put in.

    PROJECT is its folder. The default is the project that you are in.

    Example: torchart uninstall MyProject
    """
    from torchart.api.releasing import uninstall

    done = uninstall(one_project(folder, project), context=invocation.context)
    rows = [*(("Removed", name) for name in done.packages), *(("Kept", name) for name in done.kept)]
    rows.append(("Next", "Pkg.gc() in Julia frees the artifacts"))
    invocation.result(asdict(done), table(rows) if done.changed else ["Nothing was installed."])
