from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from torchart.cli import options

if TYPE_CHECKING:
    from torchart.api.releasing import WrittenRecipe


def command(
    out: Annotated[Path, Option(metavar="DIR", help="A Yggdrasil checkout, or any folder.")],
    variant: options.Variant = None,
    triple: options.Triple = None,
    torch_version: options.TorchVersion = None,
    source: options.SourceChoice = None,
    libtorch: options.Libtorch = None,
    sha256: options.Sha256 = None,
    source_url: Annotated[
        str | None,
        Option(
            metavar="URL", help="Where the public can get the archive; a folder if it ends in /."
        ),
    ] = None,
    api: options.ApiChoice = None,
    split: Annotated[
        bool | None,
        Option("--split/--no-split", help="Write Torch, and a TorchCAPI that depends on it."),
    ] = None,
    jll_version: Annotated[
        str | None,
        Option(metavar="X.Y.Z", help="The package's version; with --split, TorchCAPI's."),
    ] = None,
    cuda_omit: options.CudaOmitOrOptional = None,
    wrapper: options.Wrapper = None,
    license: options.License = None,
    since: Annotated[
        str | None,
        Option(
            metavar="RELEASE|PATH",
            help="List operator changes from it.  [default: the old recipe's]",
        ),
    ] = None,
    force: options.Force = False,
    config: options.Config = None,
    update_lock: options.UpdateLock = False,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
    offline: options.Offline = False,
) -> None:
    """Write a Yggdrasil recipe and its pull request.

    It is for the targets of torchart.yaml, or with none for the one that the options give.

    Example: torchart recipe --out Yggdrasil
    """
    from torchart.api.releasing import write_recipe
    from torchart.cli.output import invoke

    with invoke(as_json, verbose, offline) as invocation:
        done = write_recipe(
            out,
            variant=variant,
            triple=triple,
            torch_version=torch_version,
            source=source,
            libtorch=libtorch,
            sha256=sha256,
            source_url=source_url,
            api=api,
            split=split,
            jll_version=jll_version,
            cuda_omit=cuda_omit,
            wrapper=wrapper,
            license=license,
            since=since,
            force=force,
            config=config,
            update_lock=update_lock,
            context=invocation.context,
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
