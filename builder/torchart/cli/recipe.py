from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from torchart.cli.output import Invocation
from torchart.core.shell import command_line

if TYPE_CHECKING:
    from torchart.api.releasing import WrittenRecipe


def command(
    invocation: Invocation,
    out: Annotated[Path, Option(metavar="DIR", help="A Yggdrasil checkout, or any folder.")],
    wrapper_repo: Annotated[
        Path | None,
        Option(metavar="DIR", help="A git clone to commit the sources in, in place of bundled/."),
    ] = None,
    diff: Annotated[bool, Option("--diff", help="Show how the recipes change.")] = False,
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

    Example: torchart recipe --split --out Yggdrasil --wrapper-repo TorchWrapper
    """
    from torchart.api.releasing import write_recipe

    options |= {"jll_version": jll_version, "since": since, "wrapper_repo": wrapper_repo}
    with invocation.warnings_last():
        done = write_recipe(out, diff=diff, context=invocation.context, **options)
        recipes = [each for each in (done.base, done) if each]
        lines = [line for each in recipes for line in each.diff if diff]
        lines += [line for each in recipes for line in _summary(each)]
        if clone := done.to_push or (done.base and done.base.to_push):
            pushing = command_line(["git", "-C", str(clone), "push", "origin", "HEAD"])
            lines.append(f"Push the sources first, or Yggdrasil cannot fetch them: {pushing}")
        if done.base:
            lines.append(f"Open a pull request for each, and have {done.base.title} merged first.")
        invocation.result(_document(done), lines)


def _document(done: "WrittenRecipe") -> dict[str, object]:
    paths = {"recipe": done.recipe.absolute(), "body": done.body.absolute()}
    return asdict(done) | paths | {"base": done.base and _document(done.base)}


def _summary(done: "WrittenRecipe") -> list[str]:
    return [
        f"Wrote {done.recipe}. Commit that folder as: {done.title}",
        f"The pull request's text is in {done.body}.",
    ]
