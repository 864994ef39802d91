from typing import Annotated, Any

from typer import Option

from torchart.cli.output import Invocation


def command(
    invocation: Invocation,
    variant: Annotated[
        list[str] | None,
        Option("--variant", metavar="VARIANT", help="May be repeated.  [default: cpu]"),
    ] = None,
    split: Annotated[
        bool, Option("--split", help="Make Torch, and a TorchCAPI with only its wrapper.")
    ] = False,
    **options: Any,
) -> None:
    """Write a torchart.yaml to start from.

    Example: torchart init --variant cpu --variant cu130
    """
    from torchart.api.housekeeping import write_config

    path = write_config(variant or ["cpu"], split=split, **options)
    invocation.result(
        {"config": str(path.absolute())}, [f"Wrote {path}. Next: torchart build --all"]
    )
