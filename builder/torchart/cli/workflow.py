import os
from pathlib import Path
from typing import Annotated

from typer import Option

from torchart.cli import options


def command(
    out: Annotated[Path, Option(metavar="FILE", help="Where the workflow goes.")] = Path(
        ".github/workflows/torchart.yml"
    ),
    install: Annotated[
        str | None,
        Option(metavar="REQUIREMENT", help="How pip gets torchart.  [default: as it was got here]"),
    ] = None,
    registry: Annotated[
        str | None,
        Option(metavar="OWNER/NAME", help="The Julia registry that it registers in by default."),
    ] = None,
    config: options.Config = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Write a GitHub Actions workflow for torchart.yaml.

    Example: torchart workflow --install ./torchart
    """
    from torchart.cli.invocation import invoke
    from torchart.config.file import DEFAULT_CONFIG, Config
    from torchart.config.targets import all_targets
    from torchart.core.files import write_new
    from torchart.release.workflow import render_workflow

    with invoke(as_json) as invocation:
        targets = all_targets(Config.load(config), {})
        path = Path(os.path.relpath(config or DEFAULT_CONFIG))
        write_new(out, render_workflow(targets, path, install, registry), force)
        document = {"out": str(out.absolute()), "targets": [str(target) for target in targets]}
        invocation.result(document, [f"Wrote {out}. Commit it, and run it from the Actions tab."])
