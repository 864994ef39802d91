from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from torchart.cli.output import Invocation

if TYPE_CHECKING:
    from torchart.api.releasing import WrittenRecipe


def command(
    invocation: Invocation,
    out: Annotated[Path, Option(metavar="DIR", help="A Yggdrasil checkout, or any folder.")],
    *,
    jll_version: Annotated[
        str | None,
        Option(metavar="X.Y.Z", help="The package's version; with --split, TorchCAPI's."),
    ] = None,
    since: Annotated[
        str | None,
        Option(
            metavar="RELEASE|PATH",
            help="List operator changes from it.  [default: the old recipe's]",
        ),
    ] = None,
    **options: Any,
) -> None:
    """Write a Yggdrasil recipe and its pull request.

    It is for the targets of torchart.yaml, or with none for the one that the options give.

    Example: torchart recipe --out Yggdrasil
    """
    from torchart.api.releasing import write_recipe

    done = write_recipe(
        out, jll_version=jll_version, since=since, context=invocation.context, **options
    )
    lines = [line for each in (done.base, done) if each for line in _summary(each)]
    if done.base:
        lines.append(f"Open a pull request for each, and have {done.base.title} merged first.")
    invocation.result(_document(done), lines)


def _document(done: "WrittenRecipe") -> dict[str, object]:
    paths = {"recipe": done.recipe.absolute(), "body": done.body.absolute()}
    return asdict(done) | paths | {"base": done.base and _document(done.base)}


def _summary(done: "WrittenRecipe") -> list[str]:
    return [
        *done.diff,
        f"Wrote {done.recipe}. Commit that folder as: {done.title}",
        f"The pull request's text is in {done.body}.",
    ]
