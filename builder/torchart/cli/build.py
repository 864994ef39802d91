from typing import Annotated, Any

from typer import Option

from torchart.cli.output import Invocation
from torchart.core.errors import TorchartError


def command(
    invocation: Invocation,
    every_target: Annotated[
        bool,
        Option("--all", help="Build every target of torchart.yaml with this triple and variant."),
    ] = False,
    **options: Any,
) -> int:
    """Build an artifact and bind it in Artifacts.toml.

    Example: torchart build --variant cpu --triple x86_64-linux-gnu-cxx11
    """
    from torchart.api.building import build, build_all
    from torchart.cli import build_report

    context = invocation.context
    if every_target:
        attempts = build_all(context=context, **options)
        outcomes, report = [each.outcome for each in attempts], build_report.matrix(attempts)
    else:
        built = build(context=context, **options)
        outcomes, report = [built], (build_report.document(built), build_report.summary(built))
    for notice in build_report.notices(outcomes):
        context.progress.notice(notice)
    invocation.result(*report)
    return next((each.exit_code for each in outcomes if isinstance(each, TorchartError)), 0)
