from pathlib import Path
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
    earlier: Annotated[
        Path | None,
        Option("--from", metavar="DIR", help="Take the targets from this JLL or recipe."),
    ] = None,
    **options: Any,
) -> None:
    """Write a torchart.yaml to start from.

    Example: torchart init --variant cpu --variant cu130
    """
    from torchart.api.housekeeping import write_config

    done = write_config(variant or [], split=split, earlier=earlier, **options)
    lines = [f"Wrote {done.path}, with these targets:", *(f"  {each}" for each in done.targets)]
    if done.gone:
        lines.append(f"These are gone for good, as PyTorch has no {done.torch_version} for them:")
        lines += [f"  {each}" for each in done.gone]
    is_recipe = earlier and (earlier / "build_tarballs.jl").exists()
    lines.append(f"Next: torchart {'recipe' if is_recipe else 'build --all'}")
    document = {"config": str(done.path.absolute()), "targets": done.targets, "gone": done.gone}
    invocation.result(document, lines)
